#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "memory/allocator.hpp"

namespace plugpu::core {

// Pinned memory that the pieces of a reduction pass through: the results, and then the inputs.
struct ReductionRing {
  Allocation memory;
  const void* pool = nullptr;  // That it came from.
  std::size_t results_size = 0;
  std::size_t inputs_size = 0;
  std::vector<std::uint64_t> streams;  // The sorted ids of those that copy to and from it.
};

// One that is pinned for all those devices, and has no streams yet.
std::shared_ptr<ReductionRing> make_reduction_ring(std::vector<Device*> users,
                                                   std::size_t results_size,
                                                   std::size_t inputs_size);

}  // namespace plugpu::core
