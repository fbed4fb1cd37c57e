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
#include <plugpu/sdk/random.hpp>

#include "arguments.hpp"

namespace plugpu::cuda_hip::kernels {

enum class Kernel : std::uint8_t {
  bits,
  uniform,
  normal,
  fill,
  sum_squares,
  combine,
  uniform_f64,
  normal_f64,
  uniform_f16,
  normal_f16,
  uniform_bf16,
  normal_bf16,
  sum_squares_f64,
  sum_squares_f16,
  sum_squares_bf16
};

// In the order of Kernel.
inline constexpr std::array names{"plugpu_bits",
                                  "plugpu_uniform",
                                  "plugpu_normal",
                                  "plugpu_fill",
                                  "plugpu_sum_squares",
                                  "plugpu_combine",
                                  "plugpu_uniform_f64",
                                  "plugpu_normal_f64",
                                  "plugpu_uniform_f16",
                                  "plugpu_normal_f16",
                                  "plugpu_uniform_bf16",
                                  "plugpu_normal_bf16",
                                  "plugpu_sum_squares_f64",
                                  "plugpu_sum_squares_f16",
                                  "plugpu_sum_squares_bf16"};

constexpr const char* name(Kernel kernel) {
  return names[static_cast<std::size_t>(kernel)];
}

// The modules, each loaded on its first use: kernels.cu and typed_kernels.cu.
enum class Set : std::uint8_t { basic, typed };
inline constexpr std::array sets{Set::basic, Set::typed};

constexpr Set set_of(Kernel kernel) {
  return kernel < Kernel::uniform_f64 ? Set::basic : Set::typed;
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
  if (draw.count <= longest_short_draw && sdk::value_size(draw) == sizeof(u32)) {
    return grid_for(draw.offset % words_per_vector + draw.count,
                    std::uint64_t{draw_threads} * words_per_vector, max_grid);
  }
  return grid_for(draw.offset % draw_tile_length + draw.count, draw_tile_length, max_draw_grid);
}

// By PLUGPU_DRAW_*.
inline constexpr std::array draw_kernels{
    Kernel::bits,        Kernel::uniform,      Kernel::normal,
    Kernel::uniform_f64, Kernel::normal_f64,   Kernel::uniform_f16,
    Kernel::normal_f16,  Kernel::uniform_bf16, Kernel::normal_bf16};

// By PLUGPU_TYPE_*.
inline constexpr std::array sum_kernels{Kernel::sum_squares, Kernel::sum_squares_f64,
                                        Kernel::sum_squares_f16, Kernel::sum_squares_bf16};

// The kind must be known (sdk::value_size) and the count above 0.
inline Launch<DrawArguments> plan_draw(const plugpu_draw& draw, void* memory) {
  return {
      draw_kernels.at(static_cast<std::size_t>(draw.kind)),
      grid_for(draw),
      draw_threads,
      {memory, draw.seed, draw.subsequence, draw.offset, draw.count, draw.low, draw.high, draw.mean,
       draw.deviation, draw.low_f64, draw.high_f64, draw.mean_f64, draw.deviation_f64}};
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

// The type must be known (sdk::real_size). `job.partial_sums` is the device's address of
// `sum_scratch_size` bytes. Once the launch has finished, give the host's address to `finish_sum`.
inline Launch<SumSquaresArguments> plan_sum_squares(plugpu_type type,
                                                    const SumSquaresArguments& job,
                                                    std::uint32_t multiprocessor_count) {
  constexpr std::uint64_t blocks_per_multiprocessor = 4;
  const std::uint64_t resident = std::clamp<std::uint64_t>(
      multiprocessor_count * blocks_per_multiprocessor, 1, max_partial_sums);
  return {sum_kernels.at(static_cast<std::size_t>(type)),
          grid_for(job.count, sum_tile_length, resident), sum_threads, job};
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
