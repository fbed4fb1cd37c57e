#include "portable.hpp"

#include <unistd.h>
#include <plugpu/sdk/error.hpp>

#include <iterator>

#include "fake_backend.hpp"
#include "memory.hpp"

namespace plugpu::fake {

void* FakeBackend::host_memory_allocate(Index /*device*/, std::uint64_t size) {
  return cpu::allocate_memory(size, static_cast<std::uint64_t>(getpagesize()));
}

void FakeBackend::host_memory_deallocate(Index /*device*/, void* memory,
                                         std::uint64_t size) noexcept {
  cpu::release_memory(memory, size);
}

void* FakeBackend::interop_expose_stream(Index /*device*/, NativeStream stream) noexcept {
  return other_spelling(stream);
}

void* FakeBackend::interop_expose_event(Index /*device*/, NativeEvent event) noexcept {
  return other_spelling(event);
}

void FakeBackend::interop_expose_memory(Index device, const void* memory, void** handle,
                                        std::uint64_t* offset) {
  const std::lock_guard lock(memory_mutex_);
  const auto& blocks = memories_[device].blocks;
  if (const auto after = blocks.upper_bound(const_cast<void*>(memory)); after != blocks.begin()) {
    const auto [start, size] = *std::prev(after);
    *handle = other_spelling(start);
    *offset = std::bit_cast<std::uintptr_t>(memory) - std::bit_cast<std::uintptr_t>(start);
    if (*offset <= size) {
      return;
    }
  }
  throw sdk::Error(PLUGPU_INVALID_HANDLE, "the address is not in the device's memory");
}

void* FakeBackend::interop_adopt_memory(Index device, void* handle, std::uint64_t size) {
  const std::lock_guard lock(memory_mutex_);
  const auto block = memories_[device].blocks.find(other_spelling(handle));
  if (block == memories_[device].blocks.end()) {
    throw sdk::Error(PLUGPU_WRONG_DEVICE, "the handle is not one of this device's");
  }
  if (size > block->second) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, "the handle holds fewer bytes");
  }
  return block->first;
}

}  // namespace plugpu::fake
