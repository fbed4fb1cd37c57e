// The built-in kernels for doubles and 16-bit values. They are a module of their own, so that a
// program that has only floats never compiles or loads them. See kernels.cu for the includes.
#ifndef PLUGPU_GPU_KERNELS_ARGUMENTS_HPP
#include <plugpu/sdk/float16_math.hpp>
#include <plugpu/sdk/random_math.hpp>

#include "arguments.hpp"
#include "sum.cuh"
#include "vector.cuh"
#endif

namespace plugpu {
namespace cuda_hip {
namespace kernels {

using u16 = unsigned short;
using Draws = sdk::random::detail::Draws;

// A thread makes one block of the sequence at a time. These draws are bound by their arithmetic, so
// values that do not fill an aligned vector are simply stored one by one.
template <class Value, class MakeBlock>
__device__ inline void draw_blocks(const DrawArguments& draw, MakeBlock make_block) {
  Value* const memory = static_cast<Value*>(draw.memory);
  const u64 skipped = draw.offset % words_per_vector;
  const u64 blocks = (skipped + draw.count - 1) / words_per_vector + 1;
  const bool is_aligned =
      (address_of(memory) - skipped * sizeof(Value)) % alignof(Vector<Value>) == 0;

#pragma unroll 1
  for (u64 index = u64{blockIdx.x} * draw_threads + threadIdx.x; index < blocks;
       index += u64{gridDim.x} * draw_threads) {
    const auto block = make_block(draw.offset / words_per_vector + index);
    const Vector<Value> vector{static_cast<Value>(block.x), static_cast<Value>(block.y),
                               static_cast<Value>(block.z), static_cast<Value>(block.w)};
    const u64 first = index * words_per_vector - skipped;  // Wraps if it is before the draw.
    if (is_aligned && index != 0 && index + 1 != blocks) {
      *reinterpret_cast<Vector<Value>*>(memory + first) = vector;
      continue;
    }
    const Value values[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (u32 place = 0; place < words_per_vector; ++place) {
      if (first + place < draw.count) {
        memory[first + place] = values[place];
      }
    }
  }
}

template <class Wide, int Kind>
__device__ inline void draw_narrow(const DrawArguments& draw, float a, float b) {
  const sdk::random::Narrowed<Wide, Kind> distribution(a, b);
  draw_blocks<u16>(draw, [&](u64 number) {
    return sdk::random::values_at(distribution, draw.seed, draw.subsequence, number);
  });
}

template <int Kind>
__device__ inline void draw_doubles(const DrawArguments& draw, double a, double b) {
  draw_blocks<double>(draw, [&](u64 number) {
    return sdk::random::draw_block_f64(Kind, draw.seed, draw.subsequence, number, a, b);
  });
}

template <bool IsBinary16>
struct NarrowTerms {
  using Stored = u16;

  __device__ double operator()(u16 a) const {
    return sdk::random::Scalar::from_bits(IsBinary16 ? sdk::plugpu_f32_from_f16(a)
                                                     : sdk::plugpu_f32_from_bf16(a));
  }
  __device__ double operator()(u16 a, u16 b) const { return (*this)(a) - (*this)(b); }
};

struct DoubleTerms {
  using Stored = double;

  double scale;

  __device__ double operator()(double a) const { return a * scale; }
  __device__ double operator()(double a, double b) const {
    return scale < 1 ? a * scale - b * scale : (a - b) * scale;
  }
};

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_uniform_f64(DrawArguments draw) {
  draw_doubles<Draws::kind_uniform_f64>(draw, draw.low_f64, draw.high_f64);
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_normal_f64(DrawArguments draw) {
  draw_doubles<Draws::kind_normal_f64>(draw, draw.mean_f64, draw.deviation_f64);
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_uniform_f16(DrawArguments draw) {
  draw_narrow<sdk::random::Uniform, Draws::kind_uniform_f16>(draw, draw.low, draw.high);
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_normal_f16(DrawArguments draw) {
  draw_narrow<sdk::random::Normal, Draws::kind_normal_f16>(draw, draw.mean, draw.deviation);
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_uniform_bf16(DrawArguments draw) {
  draw_narrow<sdk::random::Uniform, Draws::kind_uniform_bf16>(draw, draw.low, draw.high);
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_normal_bf16(DrawArguments draw) {
  draw_narrow<sdk::random::Normal, Draws::kind_normal_bf16>(draw, draw.mean, draw.deviation);
}

extern "C" __global__ void __launch_bounds__(sum_threads)
    plugpu_sum_squares_f64(SumSquaresArguments job) {
  sum_squares(job, DoubleTerms{job.scale});
}

extern "C" __global__ void __launch_bounds__(sum_threads)
    plugpu_sum_squares_f16(SumSquaresArguments job) {
  sum_squares(job, NarrowTerms<true>{});
}

extern "C" __global__ void __launch_bounds__(sum_threads)
    plugpu_sum_squares_bf16(SumSquaresArguments job) {
  sum_squares(job, NarrowTerms<false>{});
}

}  // namespace kernels
}  // namespace cuda_hip
}  // namespace plugpu
