#pragma once

#include <span>

#include "ops/combiner.hpp"
#include "runtime/outcome.hpp"

namespace plugpu::core {

// A range that memory/access.hpp has checked, for the current stream of its device.
struct Operand {
  Stream* stream;
  Place place;
  Outcome contents;
};

// A part of the sources, and where its reduction goes.
struct Share {
  std::size_t offset;
  std::span<const Operand> destinations;
};

// Queues the reduction of each share of `size` bytes. A destination may be one of the sources, if
// there is only one share.
void reduce_shares(std::span<const Share> shares, std::span<const Operand> sources,
                   std::size_t size, Arithmetic arithmetic);

}  // namespace plugpu::core
