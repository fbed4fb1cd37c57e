#pragma once

// Names the built-in kernels and plans their launches, for any vendor.
//
// Every job is one launch of a one-dimensional grid, with no dynamic shared memory and one
// parameter: the address of `Launch::arguments` is all that the vendor's parameter array holds.

#include <plugpu/abi/ext/random.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "arguments.hpp"

namespace plugpu::cuda_hip::kernels {

enum class Kernel : std::uint8_t { bits, uniform, normal, fill, sum_squares, combine };

// In the order of Kernel.
inline constexpr std::array<const char*, 6> names = {"plugpu_bits",        "plugpu_uniform",
                                                     "plugpu_normal",      "plugpu_fill",
                                                     "plugpu_sum_squares", "plugpu_combine"};

constexpr const char* name(Kernel kernel) {
  return names[static_cast<std::size_t>(kernel)];
}

template <class Arguments>
struct Launch {
  Kernel kernel;
  std::uint32_t grid;
  std::uint32_t block;
  Arguments arguments;
};

// HIP refuses a launch of 2^32 threads or more.
inline constexpr std::uint64_t max_grid = std::uint64_t{1} << 22;

// Enough to keep any GPU busy. Past it a thread block draws several tiles, and sets up only once.
inline constexpr std::uint64_t max_draw_grid = std::uint64_t{1} << 14;

// A sum needs this much memory that the device can write and the host can read, which is to say
// mapped pinned memory. It need not be initialized, and serves one launch at a time.
inline constexpr std::uint32_t max_partial_sums = 2048;
inline constexpr std::size_t sum_scratch_size = max_partial_sums * sizeof(double);

constexpr std::uint32_t grid_for(std::uint64_t length, std::uint64_t tile, std::uint64_t limit) {
  return static_cast<std::uint32_t>(std::min((length - 1) / tile + 1, limit));
}

constexpr std::uint32_t grid_for(const plugpu_draw& draw) {
  if (draw.count <= longest_short_draw) {
    return grid_for(draw.offset % words_per_vector + draw.count,
                    std::uint64_t{draw_threads} * words_per_vector, max_grid);
  }
  return grid_for(draw.offset % draw_tile_length + draw.count, draw_tile_length, max_draw_grid);
}

// The kind must be known (sdk::is_known_draw) and the count above 0.
inline Launch<DrawArguments> plan_draw(const plugpu_draw& draw, void* memory) {
  Kernel kernel = Kernel::bits;
  if (draw.kind == PLUGPU_DRAW_UNIFORM_F32) {
    kernel = Kernel::uniform;
  } else if (draw.kind == PLUGPU_DRAW_NORMAL_F32) {
    kernel = Kernel::normal;
  }
  return {kernel,
          grid_for(draw),
          draw_threads,
          {memory, draw.seed, draw.subsequence, draw.offset, draw.count, draw.low, draw.high,
           draw.mean, draw.deviation}};
}

// `pattern_size` is 1, 2, 4, 8 or 16, and `memory` is aligned to it.
inline Launch<FillArguments> plan_fill(void* memory, std::uint64_t count, const void* pattern,
                                       std::uint32_t pattern_size) {
  std::array<unsigned char, vector_size> repeated{};
  for (std::uint32_t at = 0; at < vector_size; at += pattern_size) {
    std::memcpy(&repeated[at], pattern, pattern_size);
  }
  FillArguments arguments{memory, count * pattern_size, 0, 0};
  std::memcpy(&arguments.pattern_low, repeated.data(), sizeof(u64));
  std::memcpy(&arguments.pattern_high, repeated.data() + sizeof(u64), sizeof(u64));
  return {Kernel::fill, grid_for(arguments.size, fill_tile_size, max_grid), fill_threads,
          arguments};
}

// `scratch` is the device's address of `sum_scratch_size` bytes. Once the launch has finished, give
// the host's address of them to `finish_sum`.
inline Launch<SumSquaresArguments> plan_sum_squares(const float* a, const float* b_or_null,
                                                    std::uint64_t count, void* scratch,
                                                    std::uint32_t multiprocessor_count) {
  constexpr std::uint64_t blocks_per_multiprocessor = 4;
  const std::uint64_t resident = std::clamp<std::uint64_t>(
      multiprocessor_count * blocks_per_multiprocessor, 1, max_partial_sums);
  return {Kernel::sum_squares,
          grid_for(count, sum_tile_length, resident),
          sum_threads,
          {a, b_or_null, count, static_cast<double*>(scratch)}};
}

// The host adds the few partial sums in less time than a second launch would take.
inline double finish_sum(const Launch<SumSquaresArguments>& launch, const void* scratch) {
  const auto* partial_sums = static_cast<const double*>(scratch);
  double sum = 0;
  for (std::uint32_t block = 0; block < launch.grid; ++block) {
    sum += partial_sums[block];
  }
  return sum;
}

}  // namespace plugpu::cuda_hip::kernels
