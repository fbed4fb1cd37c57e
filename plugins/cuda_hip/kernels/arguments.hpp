// What the built-in kernels and the host agree on. Each kernel takes one of these structs by value.
// Run-time compilers read this text too: see meson.build.
#ifndef PLUGPU_GPU_KERNELS_ARGUMENTS_HPP
#define PLUGPU_GPU_KERNELS_ARGUMENTS_HPP

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): hiprtc 5 compiles C++11.
namespace plugpu {
namespace cuda_hip {
namespace kernels {

using u32 = unsigned int;
using u64 = unsigned long long;

// The widest access that a thread can make.
constexpr u32 vector_size = 16;
constexpr u32 words_per_vector = vector_size / sizeof(u32);

// A thread block works on one tile at a time, and strides over the tiles by the grid.
constexpr u32 draw_threads = 128;
constexpr u32 draw_vectors_per_thread = 8;
constexpr u32 draw_tile_length = draw_threads * draw_vectors_per_thread * words_per_vector;

// A draw of up to this many values has too few tiles to fill a GPU, and would take as long as one
// thread's share of a tile. It gets a thread for each vector instead.
constexpr u64 longest_short_draw = 1 << 19;

constexpr u32 fill_threads = 256;
constexpr u32 fill_vectors_per_thread = 2;
constexpr u32 fill_tile_size = fill_threads * fill_vectors_per_thread * vector_size;

constexpr u32 sum_threads = 256;
constexpr u32 sum_vectors_per_thread = 4;
constexpr u32 sum_tile_length = sum_threads * sum_vectors_per_thread * words_per_vector;

constexpr u32 combine_threads = 256;
constexpr u32 most_combined = 64;

// The fields mean what those of plugpu_draw do.
struct DrawArguments {
  void* memory;
  u64 seed;
  u64 subsequence;
  u64 offset;
  u64 count;
  float low;
  float high;
  float mean;
  float deviation;
  double low_f64;
  double high_f64;
  double mean_f64;
  double deviation_f64;
};

// The byte at address p becomes byte p % 16 of the pattern, whose low half comes first.
struct FillArguments {
  void* memory;
  u64 size;
  u64 pattern_low;
  u64 pattern_high;
};

// Each thread block writes its share of the sum to its own element of `partial_sums`.
struct SumSquaresArguments {
  const void* a;
  const void* b;  // May be null.
  u64 count;
  double* partial_sums;
  double scale;  // For doubles, as in plugpu_ext_reduce.
};

// As plugpu_combine_arguments, with the addresses by which the device reaches the operands.
struct CombineArguments {
  u64 count;
  int type;
  int reduction;
  u32 source_count;
  u32 destination_count;
  const void* sources[most_combined];
  void* destinations[most_combined];
};

}  // namespace kernels
}  // namespace cuda_hip
}  // namespace plugpu

#endif
