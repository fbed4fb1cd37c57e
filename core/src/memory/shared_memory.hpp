#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "memory/borrowed.hpp"
#include "platform/descriptor.hpp"

// Memory that other processes may have mapped too. Only the driver knows when the last of them has
// let go, so it is never cached, and belongs to no pool. A Borrowed follows its uses.
namespace plugpu::core {

// Both are ready for the device's current stream.
void* allocate_shareable(Device& device, std::size_t size);
void* import_memory(Device& device, int handle, std::size_t& size);

Descriptor export_memory(const void* memory);

// Spares a program that shares nothing every lookup.
inline constinit std::atomic<std::size_t> shared_allocation_count{0};

inline bool has_shared_memory() noexcept {
  return shared_allocation_count.load(std::memory_order_relaxed) != 0;
}

// The device of the shared memory at that address, or null. Throws if the memory has been freed, or
// the range passes its end. `role` names it in messages.
Device* shared_memory_device(const void* memory, std::size_t size, const char* role);

// Keeps the shared memory at that address mapped, even after its owner frees it. Null for other
// memory.
std::shared_ptr<Borrowed> keep_shared_memory(const void* memory);

// As free_in_order() and free_after_device(). False, with nothing done, for other memory.
bool free_shared_in_order(void* memory);
bool free_shared_after_device(void* memory);

}  // namespace plugpu::core
