#include "allocation.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace plugpu::opencl {

Allocation::Allocation(Device& device, Addresses addresses, std::size_t size)
    : device_(device),
      addresses_(std::move(addresses)),
      start_(align_up(addresses_.get(), padding(device.facts()))),
      size_(size) {}

Allocation::Allocation(Device& device, std::size_t size)
    : Allocation(device,
                 device.facts().uses_svm ? allocate_svm(device, size) : reserve(device, size),
                 size) {
  buffer_ = is_svm() ? device.make_buffer(buffer_size(), CL_MEM_USE_HOST_PTR, origin())
                     : device.make_buffer(size);
  if (!device.facts().shares_host_memory) {
    commit();
  }
}

Allocation::Allocation(Device& device, BufferRef buffer, std::size_t size)
    : Allocation(device, reserve(device, size), size) {
  buffer_ = std::move(buffer);
}

// clSVMAlloc refuses an alignment beyond the device's own, which may be less than the core's.
std::size_t Allocation::padding(const Facts& facts) noexcept {
  constexpr std::size_t least_alignment = 256;
  return std::max<std::size_t>(facts.info.alignment, least_alignment);
}

Allocation::Addresses Allocation::reserve(const Device& device, std::size_t size) {
  size += padding(device.facts());
  void* range = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY, "the process has no addresses left");
  }
  return {static_cast<std::byte*>(range), Free{nullptr, size}};
}

Allocation::Addresses Allocation::allocate_svm(Device& device, std::size_t size) {
  size += padding(device.facts());
  void* memory = cl.SVMAlloc(device.context(), CL_MEM_READ_WRITE, size, 0);
  if (memory == nullptr) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY, "clSVMAlloc failed");
  }
  return {static_cast<std::byte*>(memory), Free{device.context(), size}};
}

void Allocation::Free::operator()(std::byte* memory) const noexcept {
  if (svm != nullptr) {
    cl.SVMFree(svm, memory);
  } else {
    munmap(memory, size);
  }
}

// A driver takes the memory only at a buffer's first use, and would run out of it there.
void Allocation::commit() {
  const std::byte zero{};
  const cl_int result = cl.EnqueueWriteBuffer(device_.own_queue(), buffer(), CL_TRUE, 0,
                                              sizeof zero, &zero, 0, nullptr, nullptr);
  if (result != CL_SUCCESS) {
    fail(result, "the driver cannot place the buffer on the device", PLUGPU_OUT_OF_MEMORY);
  }
}

bool Allocation::can_begin_at(std::size_t offset) const noexcept {
  return offset % device_.facts().info.alignment == 0;
}

BufferRef Allocation::buffer_from(std::size_t offset) {
  constexpr std::size_t most_kept = 1024;
  if (offset == 0) {
    return buffer_;
  }
  std::map<std::size_t, BufferRef> dropped;  // Released after the lock.
  const std::lock_guard lock(mutex_);
  if (const auto known = sub_buffers_.find(offset); known != sub_buffers_.end()) {
    return known->second;
  }
  if (sub_buffers_.size() == most_kept) {
    dropped.swap(sub_buffers_);
  }
  const cl_buffer_region region{.origin = offset, .size = buffer_size() - offset};
  BufferRef made = BufferRef::make("clCreateSubBuffer", cl.CreateSubBuffer, buffer(),
                                   cl_mem_flags{0}, CL_BUFFER_CREATE_TYPE_REGION, &region);
  return sub_buffers_.emplace(offset, std::move(made)).first->second;
}

}  // namespace plugpu::opencl
