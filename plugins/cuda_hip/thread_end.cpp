#include "cuda_hip/thread_end.hpp"

#include <cxxabi.h>

#include <new>

namespace plugpu::cuda_hip {

void call_at_thread_end(void (*function)(void*), void* user) {
  // Any address in a library tells the C library which one must stay loaded.
  if (abi::__cxa_thread_atexit(function, user, reinterpret_cast<void*>(function)) != 0) {
    throw std::bad_alloc();
  }
}

}  // namespace plugpu::cuda_hip
