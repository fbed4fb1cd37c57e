#pragma once

#include <span>

#include "transfer/queued_copy.hpp"

namespace plugpu::core {

// Queues copies of the same bytes to each destination. `holders` have them already, and each
// destination becomes a holder in turn. So the bytes reach a group of peers through the host only
// once, and no one link carries them all. All places are device memory.
void spread(std::span<const Place> destinations, std::span<const Place> holders, std::size_t size);

}  // namespace plugpu::core
