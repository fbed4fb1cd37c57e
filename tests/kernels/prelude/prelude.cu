// Kernels that check the prelude's own functions.
#ifdef NVIDIA_FLOAT16
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <plugpu/kernel.cuh>

// A kernel that takes `outcomes` checks itself. It marks each line that passed with 1, and each
// that failed with 2.
#define EXPECT(...) atomicOr(&outcomes[__LINE__], (__VA_ARGS__) ? 1 : 2)

// The same value, which the device has to compute with as the compiler cannot.
template <class T>
__device__ T hidden(T value) {
  volatile T copy = value;
  return copy;
}

#include "atomics.cuh"
#include "blocks.cuh"
#include "float16.cuh"
#include "intrinsics.cuh"
#include "math.cuh"
#include "random.cuh"
#include "types.cuh"
#include "warps.cuh"
