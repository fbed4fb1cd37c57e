// The basic built-in kernels, for nvcc, NVRTC and hiprtc alike. They assume no warp width.
//
// A run-time compiler gets the headers pasted in front of this text, and has no files to include.
#ifndef PLUGPU_SDK_RANDOM_MATH_HPP
#include <plugpu/sdk/random_math.hpp>
#endif
#ifndef PLUGPU_GPU_KERNELS_ARGUMENTS_HPP
#include "arguments.hpp"
#include "sum.cuh"
#include "vector.cuh"
#endif
#ifndef PLUGPU_GPU_KERNELS_COMBINE_CUH
#include "combine.cuh"
#endif

namespace plugpu {
namespace cuda_hip {
namespace kernels {

static_assert(sdk::random::words_per_block == words_per_vector, "a thread stores one block");

template <class Distribution>
__device__ inline void draw_tile(const DrawArguments& draw, const Distribution& distribution,
                                 u64 first_number, Vector<u32>* tile) {
#pragma unroll
  for (u32 step = 0; step < draw_vectors_per_thread; ++step) {
    const u32 index = step * draw_threads + threadIdx.x;
    const auto block =
        sdk::random::values_at(distribution, draw.seed, draw.subsequence, first_number | index);
    tile[index] = Vector<u32>{block.x, block.y, block.z, block.w};
  }
}

// Copies a whole tile. Each thread lags by `phase`, so that neighbours write whole cache lines.
__device__ inline void copy_tile(u32* destination, const u32* tile, u32 phase) {
  const u32 wrapped = (threadIdx.x - phase) % draw_tile_length;
  destination[wrapped] = tile[wrapped];
  const u32 first = threadIdx.x + draw_threads - phase;
  destination += first;
  tile += first;
#pragma unroll
  for (u32 index = 0; index < draw_tile_length - draw_threads; index += draw_threads) {
    destination[index] = tile[index];
  }
}

// Tiles start at multiples of their length in the generator's sequence, wherever the draw starts.
// The high half of the counter is then the same for a whole tile, and two of Philox's
// multiplications are made only once.
template <class Distribution>
__device__ inline void draw_in_tiles(const DrawArguments& draw, const Distribution& distribution) {
  constexpr u32 line_length = 128 / sizeof(u32);
  constexpr u32 blocks_per_tile = draw_tile_length / words_per_vector;
  __shared__ Vector<u32> staged[blocks_per_tile];

  u32* const memory = static_cast<u32*>(draw.memory);
  const u64 skipped = draw.offset % draw_tile_length;
  const u64 end = skipped + draw.count;
  const u32 phase = static_cast<u32>(address_of(memory) / sizeof(u32) - skipped) % line_length;

  for (u64 tile = blockIdx.x; tile * draw_tile_length < end; tile += gridDim.x) {
    const u64 start = tile * draw_tile_length;
    const u64 first_number = (draw.offset / draw_tile_length + tile) * blocks_per_tile;
    const bool is_whole = start >= skipped && end - start >= draw_tile_length;
    if (is_whole && phase % words_per_vector == 0) {
      draw_tile(draw, distribution, first_number,
                reinterpret_cast<Vector<u32>*>(memory + (start - skipped)));
      continue;
    }

    // After a draw of odd length, the vectors of every later one are not aligned in memory.
    draw_tile(draw, distribution, first_number, staged);
    __syncthreads();
    const u32* const values = reinterpret_cast<const u32*>(staged);
    if (is_whole) {
      copy_tile(memory + (start - skipped), values, phase);
    } else {
#pragma unroll 1
      for (u32 index = threadIdx.x; index < draw_tile_length; index += draw_threads) {
        const u64 position = start + index - skipped;  // Wraps for a skipped value.
        if (position < draw.count) {
          memory[position] = values[index];
        }
      }
    }
    __syncthreads();
  }
}

template <class Distribution>
__device__ inline void draw_one_vector(const DrawArguments& draw,
                                       const Distribution& distribution) {
  const u32 index = blockIdx.x * draw_threads + threadIdx.x;
  const auto block = sdk::random::values_at(distribution, draw.seed, draw.subsequence,
                                            draw.offset / words_per_vector + index);
  u32* const memory = static_cast<u32*>(draw.memory);
  const u32 count = static_cast<u32>(draw.count);
  // Wraps if the vector begins before the draw does.
  const u32 first = index * words_per_vector - static_cast<u32>(draw.offset % words_per_vector);
  const bool is_whole = first < count && count - first >= words_per_vector;
  if (is_whole && address_of(memory + first) % vector_size == 0) {
    *reinterpret_cast<Vector<u32>*>(memory + first) = {block.x, block.y, block.z, block.w};
    return;
  }
  const u32 values[] = {block.x, block.y, block.z, block.w};
#pragma unroll
  for (u32 word = 0; word < words_per_vector; ++word) {
    if (first + word < count) {
      memory[first + word] = values[word];
    }
  }
}

template <class Distribution>
__device__ inline void draw_values(const DrawArguments& draw, const Distribution& distribution) {
  if (draw.count <= longest_short_draw) {
    draw_one_vector(draw, distribution);
  } else {
    draw_in_tiles(draw, distribution);
  }
}

__device__ inline void fill_byte(const FillArguments& fill, u64 position) {
  constexpr u32 bits_per_byte = 8;
  unsigned char* const byte = static_cast<unsigned char*>(fill.memory) + position;
  const u32 place = address_of(byte) % vector_size;
  const u64 half = place < sizeof(u64) ? fill.pattern_low : fill.pattern_high;
  *byte = static_cast<unsigned char>(half >> (place % sizeof(u64) * bits_per_byte));
}

__device__ inline void fill_memory(const FillArguments& fill) {
  constexpr u32 tile_length = fill_tile_size / vector_size;

  const u64 to_boundary = (0 - address_of(fill.memory)) % vector_size;
  const u64 head = to_boundary < fill.size ? to_boundary : fill.size;
  const u64 count = (fill.size - head) / vector_size;
  auto* const vectors = reinterpret_cast<Vector<u32>*>(static_cast<char*>(fill.memory) + head);
  const Vector<u32> pattern{
      static_cast<u32>(fill.pattern_low), static_cast<u32>(fill.pattern_low >> 32),
      static_cast<u32>(fill.pattern_high), static_cast<u32>(fill.pattern_high >> 32)};

  for (u64 start = u64{blockIdx.x} * tile_length; start < count;
       start += u64{gridDim.x} * tile_length) {
#pragma unroll
    for (u32 step = 0; step < fill_vectors_per_thread; ++step) {
      const u64 index = start + step * fill_threads + threadIdx.x;
      if (index < count) {
        vectors[index] = pattern;
      }
    }
  }

  if (blockIdx.x == 0) {
    if (threadIdx.x < head) {
      fill_byte(fill, threadIdx.x);
    }
    const u64 in_tail = head + count * vector_size + threadIdx.x;
    if (in_tail < fill.size) {
      fill_byte(fill, in_tail);
    }
  }
}

struct FloatTerms {
  using Stored = float;

  __device__ double operator()(float a) const { return a; }
  __device__ double operator()(float a, float b) const { return double{a} - double{b}; }
};

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_bits(DrawArguments draw) {
  draw_values(draw, sdk::random::Bits{});
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_uniform(DrawArguments draw) {
  draw_values(draw, sdk::random::Uniform(draw.low, draw.high));
}

extern "C" __global__ void __launch_bounds__(draw_threads) plugpu_normal(DrawArguments draw) {
  draw_values(draw, sdk::random::Normal(draw.mean, draw.deviation));
}

extern "C" __global__ void __launch_bounds__(fill_threads) plugpu_fill(FillArguments fill) {
  fill_memory(fill);
}

extern "C" __global__ void __launch_bounds__(sum_threads)
    plugpu_sum_squares(SumSquaresArguments job) {
  sum_squares(job, FloatTerms{});
}

}  // namespace kernels
}  // namespace cuda_hip
}  // namespace plugpu
