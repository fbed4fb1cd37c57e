#pragma once

#include <cstddef>
#include <memory>

#include "runtime/stream.hpp"

// The stream-ordered caching allocator, as c/memory.h describes it. Sizes are not 0, nor pointers
// null.
namespace plugpu::core {

class BlockRef;

void* allocate(Stream& stream, std::size_t size);
void* allocate_pinned(Device& device, std::size_t size);

// Null, with no wait, if the cache has none and can get none. For copies that have another way.
void* try_allocate_pinned(Device& device, std::size_t size);

// Lets another backend's device reach a live allocation of pinned memory. False if the memory is a
// plugin's own, and that backend cannot pin it.
[[nodiscard]] bool pin_for(const void* memory, Device& device);

void free_in_order(void* memory);
void free_after_device(void* memory);

// An allocation that is freed in stream order at the end of a scope.
struct FreeInOrder {
  void operator()(void* memory) const noexcept;
};
using Allocation = std::unique_ptr<void, FreeInOrder>;

}  // namespace plugpu::core
