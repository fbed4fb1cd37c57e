// One piece of device memory.
//
// Note [Addresses and handles]
// The core knows memory by its address, and OpenCL libraries by a cl_mem, so each piece has both.
// With SVM the address is real, and the cl_mem is made over the same storage. Without, the address
// is in a reserved range that nothing can touch. Only the arguments of a program's kernels tell the
// two apart.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "device.hpp"

namespace plugpu::opencl {

class Allocation {
 public:
  // New memory.
  Allocation(Device& device, std::size_t size);

  // Addresses for the program's own buffer.
  Allocation(Device& device, BufferRef buffer, std::size_t size);

  // What an allocation of SVM takes beyond its size.
  static std::size_t padding(const Facts& facts) noexcept;

  [[nodiscard]] std::byte* start() const noexcept { return start_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool is_svm() const noexcept { return addresses_.get_deleter().svm != nullptr; }
  [[nodiscard]] cl_mem buffer() const noexcept { return buffer_.get(); }

  // The address of the first byte of buffer(). With SVM it may lie before start().
  [[nodiscard]] std::byte* origin() const noexcept { return is_svm() ? addresses_.get() : start_; }

  // Whether OpenCL lets a buffer begin at that offset in buffer(), and one that does.
  [[nodiscard]] bool can_begin_at(std::size_t offset) const noexcept;
  BufferRef buffer_from(std::size_t offset);

 private:
  struct Free {
    cl_context svm;  // Null for a reserved range.
    std::size_t size;

    void operator()(std::byte* memory) const noexcept;
  };
  using Addresses = std::unique_ptr<std::byte, Free>;

  Allocation(Device& device, Addresses addresses, std::size_t size);

  static Addresses reserve(const Device& device, std::size_t size);
  static Addresses allocate_svm(Device& device, std::size_t size);
  [[nodiscard]] std::size_t buffer_size() const noexcept { return start_ + size_ - origin(); }
  void commit();

  Device& device_;
  Addresses addresses_;
  std::byte* start_;
  std::size_t size_;
  BufferRef buffer_;
  std::mutex mutex_;
  std::map<std::size_t, BufferRef> sub_buffers_;
};

// The first address from `memory` on that is a multiple of `alignment`.
inline std::byte* align_up(std::byte* memory, std::size_t alignment) noexcept {
  return memory + (-reinterpret_cast<std::uintptr_t>(memory) & (alignment - 1));
}

}  // namespace plugpu::opencl
