#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/records.hpp"

// Memory that its vendor knows by a handle, and plugpu by addresses that the plugin makes up.
namespace plugpu::core {

struct MemoryHandle {
  void* handle = nullptr;
  std::uint64_t offset = 0;
};

// Nothing if the memory has no handle.
std::optional<MemoryHandle> handle_of(const Device& device, const void* memory);

// Addresses for the first `size` bytes of the program's handle, while this lives.
class AdoptedMemory {
 public:
  AdoptedMemory(Device& device, void* handle, std::uint64_t size);
  ~AdoptedMemory();
  AdoptedMemory(const AdoptedMemory&) = delete;
  AdoptedMemory& operator=(const AdoptedMemory&) = delete;

  [[nodiscard]] std::byte* data() const noexcept { return static_cast<std::byte*>(memory_); }

 private:
  Device& device_;
  void* memory_ = nullptr;
};

}  // namespace plugpu::core
