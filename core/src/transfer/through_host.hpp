#pragma once

#include "runtime/outcome.hpp"
#include "transfer/queued_copy.hpp"

namespace plugpu::core {

// Copies between two devices that cannot reach each other, in the order of both streams, and gives
// the outcome of the source's part. It is only queued if both backends have counters, and otherwise
// waits.
Outcome copy_through_host(Stream& to, const Region& destination, Stream& from,
                          const Region& source);

}  // namespace plugpu::core
