// The memory of one device, by address.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "allocation.hpp"

namespace plugpu::opencl {

// Where an address is. The core keeps the allocation alive while it asks for work on it.
struct Location {
  Allocation* allocation;
  std::size_t offset;  // In buffer(), in bytes.

  [[nodiscard]] cl_mem buffer() const noexcept { return allocation->buffer(); }
};

class Memory {
 public:
  explicit Memory(Device& device) : device_(device) {}

  static Memory& of(Device& device);

  // Each of these is undone by one release(), with the address that it gave.
  void* allocate(std::size_t size);
  void* adopt(cl_mem buffer, std::size_t size);
  void release(void* address);

  [[nodiscard]] std::optional<Location> find(const void* address);

  // Fails with PLUGPU_INVALID_HANDLE if the address is not the device's.
  [[nodiscard]] Location locate(const void* address);

 private:
  struct Held {
    std::unique_ptr<Allocation> allocation;
    std::size_t counted_size = 0;  // Its part of `allocated_`.
    std::size_t holders = 1;
  };
  using ByAddress = std::map<const std::byte*, Held, std::greater<>>;

  // The caller of these has the lock.
  ByAddress::iterator entry_for(const void* address);
  Allocation& insert(std::unique_ptr<Allocation> allocation, std::size_t counted_size);

  Device& device_;
  std::atomic<std::size_t> allocated_{0};
  std::shared_mutex mutex_;
  ByAddress by_address_;
  std::unordered_map<cl_mem, Held*> by_handle_;
};

}  // namespace plugpu::opencl
