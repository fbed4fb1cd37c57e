// Four neighbouring values, which a thread loads or stores with as few accesses as there can be.
#ifndef PLUGPU_GPU_KERNELS_VECTOR_CUH
#define PLUGPU_GPU_KERNELS_VECTOR_CUH

#ifndef PLUGPU_GPU_KERNELS_ARGUMENTS_HPP
#include "arguments.hpp"
#endif

namespace plugpu {
namespace cuda_hip {
namespace kernels {

template <class T>
struct alignas(sizeof(T) < sizeof(u32) ? vector_size / 2 : vector_size) Vector {
  T x;
  T y;
  T z;
  T w;
};

__device__ inline u64 address_of(const void* memory) {
  return reinterpret_cast<u64>(memory);
}

}  // namespace kernels
}  // namespace cuda_hip
}  // namespace plugpu

#endif
