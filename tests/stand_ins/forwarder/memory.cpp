// HIP's calls about memory.

#include <mutex>
#include <set>

#include "forwarder/contexts.hpp"

using namespace standin::forwarder;  // NOLINT(google-build-using-namespace)

namespace {

// The CUDA driver registers pages once for the whole process. These are the ones that the CUDA
// backend got to first, and which are therefore not ours to unregister.
struct Borrowed {
  std::mutex mutex;
  std::set<void*> ranges;
};

Borrowed& borrowed() {
  static auto* const kept = new Borrowed;
  return *kept;
}

hipError_t forgive(hipError_t result, hipError_t expected) {
  if (result != expected) {
    return result;
  }
  static_cast<void>(take_last_error());
  return hipSuccess;
}

}  // namespace

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  return forward_on(thread_device(), &Calls::memory_info, free, total);
}

hipError_t hipMalloc(void** memory, size_t size) {
  return forward_create(thread_device(), &Calls::allocate, memory, size);
}

hipError_t hipFree(void* memory) {
  return forward_destroy(&Calls::deallocate, memory);
}

hipError_t hipHostRegister(void* memory, size_t size, unsigned flags) {
  const hipError_t result =
      forward_on(thread_device(), &Calls::pin, memory, size, flags | CU_MEMHOSTREGISTER_PORTABLE);
  if (result == hipErrorHostMemoryAlreadyRegistered) {
    const std::lock_guard lock(borrowed().mutex);
    if (!borrowed().ranges.insert(memory).second) {
      return result;
    }
  }
  return forgive(result, hipErrorHostMemoryAlreadyRegistered);
}

hipError_t hipHostUnregister(void* memory) {
  {
    const std::lock_guard lock(borrowed().mutex);
    if (borrowed().ranges.erase(memory) != 0) {
      return hipSuccess;
    }
  }
  return forgive(forward_on(thread_device(), &Calls::unpin, memory),
                 hipErrorHostMemoryNotRegistered);
}

hipError_t hipHostGetDevicePointer(void** address, void* memory, unsigned flags) {
  return forward_on(thread_device(), &Calls::mapped_address, address, memory, flags);
}

hipError_t hipMemcpyAsync(void* destination, const void* source, size_t size,
                          hipMemcpyKind /*kind*/, hipStream_t stream) {
  return forward_on(device_of(stream), &Calls::copy_any, destination, source, size, stream);
}

hipError_t hipMemcpy2DAsync(void* destination, size_t destination_pitch, const void* source,
                            size_t source_pitch, size_t width, size_t height,
                            hipMemcpyKind /*kind*/, hipStream_t stream) {
  CUDA_MEMCPY2D rows{};
  rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  rows.srcDevice = convert<CUdeviceptr>(source);
  rows.srcPitch = source_pitch;
  rows.dstDevice = convert<CUdeviceptr>(destination);
  rows.dstPitch = destination_pitch;
  rows.WidthInBytes = width;
  rows.Height = height;
  return forward_on(device_of(stream), &Calls::copy_rows, &rows, stream);
}

hipError_t hipMemcpyPeerAsync(void* destination, int /*destination_device*/, const void* source,
                              int /*source_device*/, size_t size, hipStream_t stream) {
  return hipMemcpyAsync(destination, source, size, hipMemcpyDefault, stream);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t memory, unsigned char value, size_t size,
                            hipStream_t stream) {
  return forward_on(device_of(stream), &Calls::set_bytes, memory, value, size, stream);
}
