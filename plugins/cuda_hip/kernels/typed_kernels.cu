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

// Tiles lie in the sequence as those of kernels.cu do. These draws are bound by their arithmetic,
// so values that do not fill aligned vectors are simply stored one by one.
template <class Value, class MakeBlock>
__device__ inline void draw_blocks(const DrawArguments& draw, MakeBlock make_block) {
  constexpr u32 blocks_per_tile = draw_tile_length / words_per_vector;
  constexpr u32 unrolled_steps = sizeof(Value) < sizeof(u32) ? 4 : 1;

  Value* const memory = static_cast<Value*>(draw.memory);
  const u64 skipped = draw.offset % draw_tile_length;
  const u64 end = skipped + draw.count;
  const bool is_aligned =
      (address_of(memory) - skipped * sizeof(Value)) % alignof(Vector<Value>) == 0;

  for (u64 tile = blockIdx.x; tile * draw_tile_length < end; tile += gridDim.x) {
    const u64 start = tile * draw_tile_length;
    const u64 first_number = (draw.offset / draw_tile_length + tile) * blocks_per_tile;
    const auto vector_at = [&](u32 index) {
      const auto block = make_block(first_number | index);
      return Vector<Value>{static_cast<Value>(block.x), static_cast<Value>(block.y),
                           static_cast<Value>(block.z), static_cast<Value>(block.w)};
    };
    if (is_aligned && start >= skipped && end - start >= draw_tile_length) {
      auto* const vectors = reinterpret_cast<Vector<Value>*>(memory + (start - skipped));
#pragma unroll unrolled_steps
      for (u32 step = 0; step < draw_vectors_per_thread; ++step) {
        const u32 index = step * draw_threads + threadIdx.x;
        vectors[index] = vector_at(index);
      }
      continue;
    }
#pragma unroll 1
    for (u32 index = threadIdx.x; index < blocks_per_tile; index += draw_threads) {
      const u64 position = start + index * words_per_vector;
      if (position + words_per_vector <= skipped || position >= end) {
        continue;
      }
      const Vector<Value> vector = vector_at(index);
      const Value values[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
      for (u32 place = 0; place < words_per_vector; ++place) {
        if (position + place - skipped < draw.count) {  // Wraps for a skipped value.
          memory[position + place - skipped] = values[place];
        }
      }
    }
  }
}

template <class Wide, int Kind>
__device__ inline void draw_narrow(const DrawArguments& draw, float a, float b) {
  const sdk::random::detail::Narrowed<Wide, Kind> distribution(a, b);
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
    return sdk::random::Scalar::from_bits(IsBinary16 ? sdk::detail::f32_from_f16(a)
                                                     : sdk::detail::f32_from_bf16(a));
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
