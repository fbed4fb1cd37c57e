// Kernels that check the prelude's own functions.
#ifdef NVIDIA_FLOAT16
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <plugpu/kernel.cuh>

// A kernel that takes `outcomes` checks itself. It marks each line that passed with 1, and each
// that failed with 2.
#define EXPECT(...) mark(outcomes + __LINE__, (__VA_ARGS__))

__device__ __noinline__ void mark(int* outcome, bool passed) {
  atomicOr(outcome, passed ? 1 : 2);
}

// The same value, which the device has to compute with as the compiler cannot.
template <class T>
__device__ T hidden(T value) {
  volatile T copy = value;
  return copy;
}

#include "blocks.cuh"
#include "warps.cuh"

// The rest is the same at each width.
#ifndef WARPS_ONLY
#include "atomics.cuh"
#include "float16.cuh"
#include "intrinsics.cuh"
#include "math.cuh"
#include "random.cuh"
#include "types.cuh"
#endif
