#pragma once

#include <cstddef>

#include "runtime/outcome.hpp"
#include "runtime/target.hpp"

// Checking a range of memory before an operation, and noting which streams use it. `role` names the
// range in messages. Memory that is not ours is taken on trust. A range is never empty.
namespace plugpu::core {

// For memory of the target's device. Gives the outcome of the values that it has now.
Outcome use_device_range(const Target& target, const void* memory, std::size_t size,
                         const char* role);

void replace_contents(const void* memory, std::size_t size, const Outcome& outcome);

// For work that has been queued, and overwrites all of a range for which use_device_range() gave
// `before`. Its values will be right if `after` succeeds.
inline void note_written(const Target& target, const void* memory, std::size_t size,
                         const Outcome& before, const Outcome& after) {
  if (!(before.has_succeeded() && after.has_succeeded()) && target.capture == Capture::none) {
    replace_contents(memory, size, after);
  }
}

enum class HostMemory { pageable, pinned };

// For host memory that the target's device reads or writes.
HostMemory use_host_range(const Target& target, const void* memory, std::size_t size,
                          const char* role);

// For host memory that only the calling thread touches.
void check_host_range(const void* memory, std::size_t size, const char* role);

struct UsedMemory {
  Device* owner = nullptr;  // Null for pinned memory, and for what is not ours.
  Outcome contents;         // From the address to the end of its allocation.
};

// For memory of the target's backend, or pinned memory.
UsedMemory use_memory(const Target& target, const void* memory, const char* role);

// The device that allocated `memory`. Null for pinned memory, and for what is not ours.
Device* allocating_device(const void* memory);

bool is_pinned_buffer(const void* memory);

// Throws if it is known not to be live memory of the device. Notes no use.
void check_device_memory(const Device& device, const void* memory);

// `count * size`, unless it wraps.
std::size_t bytes_of(std::size_t count, std::size_t size);

// `alignment` is a power of two.
void check_aligned(const void* memory, std::size_t alignment, const char* role);

}  // namespace plugpu::core
