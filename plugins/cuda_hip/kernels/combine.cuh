// The kernel of all-reduce and reduce-scatter. It is part of the module of kernels.cu, which is
// loaded before any stream waits for another backend.
#ifndef PLUGPU_GPU_KERNELS_COMBINE_CUH
#define PLUGPU_GPU_KERNELS_COMBINE_CUH

#ifndef PLUGPU_SDK_COMBINE_MATH_HPP
#include <plugpu/sdk/combine_math.hpp>
#endif
#ifndef PLUGPU_GPU_KERNELS_ARGUMENTS_HPP
#include "arguments.hpp"
#endif

namespace plugpu {
namespace cuda_hip {
namespace kernels {

// A thread reads an element of every source before it writes any, so the two may be the same.
struct CombineElements {
  const CombineArguments& job;

  template <class Format, class Step>
  __device__ void run() const {
    using Stored = typename Format::Stored;
#pragma unroll 1
    for (u64 index = u64{blockIdx.x} * combine_threads + threadIdx.x; index < job.count;
         index += u64{gridDim.x} * combine_threads) {
      auto value = Format::read(static_cast<const Stored*>(job.sources[0])[index]);
#pragma unroll 1
      for (u32 source = 1; source < job.source_count; ++source) {
        value = Step::apply(value,
                            Format::read(static_cast<const Stored*>(job.sources[source])[index]));
      }
      const Stored result = Format::write(value);
#pragma unroll 1
      for (u32 destination = 0; destination < job.destination_count; ++destination) {
        static_cast<Stored*>(job.destinations[destination])[index] = result;
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(combine_threads) plugpu_combine(CombineArguments job) {
  sdk::detail::run_combining(job.type, job.reduction, CombineElements{job});
}

}  // namespace kernels
}  // namespace cuda_hip
}  // namespace plugpu

#endif
