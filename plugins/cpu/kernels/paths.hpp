#pragma once

// The inner loops, once for each instruction set.

#include <plugpu/abi/ext/random.h>

#include <cstdint>

namespace plugpu::cpu {

// A path draws whole groups of this many values.
inline constexpr std::uint64_t draw_group_length = 64;

// Note [Panels]
// A product of matrices is computed a tile of c at a time, with the tile's sums in registers. Its
// factors are first packed into panels, in the order in which that loop reads them. A line is a row
// of a or a column of b, and a step is one term of the sum. A panel has as many lines as a tile has
// rows, or columns: first step 0 of each, then step 1, and so on. The last is padded with zeros.

// A factor where it lies. One of the strides is 1.
template <class Element>
struct Factor {
  const Element* values;
  std::uint64_t line_stride;
  std::uint64_t step_stride;
};

// c = alpha * a * b + beta * c, where a and b are panels. With beta 0, c is not read.
template <class Sum>
struct PanelProduct {
  const Sum* a;
  const Sum* b;
  Sum* c;
  std::uint64_t c_stride;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint64_t depth;  // The number of steps.
  Sum alpha;
  Sum beta;
};

inline constexpr std::uint64_t most_tile_rows = 12;
inline constexpr std::uint64_t most_tile_columns = 32;

// For sums in float or in double.
template <class Sum>
struct ProductLoops {
  using Pack = void (*)(const Factor<Sum>& lines, std::uint64_t count, std::uint64_t depth,
                        Sum* panels) noexcept;

  std::uint64_t tile_rows;
  std::uint64_t tile_columns;
  Pack pack_a;
  Pack pack_b;
  void (*multiply)(const PanelProduct<Sum>& block) noexcept;
};

// Runs of 16-bit numbers at even distances, and the floats that they become, which have no gaps.
struct Widening {
  const void* from;
  std::uint64_t stride;
  std::uint64_t runs;
  std::uint64_t length;
  float* to;
};

struct GemmPath {
  ProductLoops<float> floats;
  ProductLoops<double> doubles;
  void (*widen_float16)(const Widening& job) noexcept;
  void (*widen_bfloat16)(const Widening& job) noexcept;
};

// The caller sets the default floating-point environment.
struct Path {
  const char* name;

  // The offset is a multiple of 4, and the count a multiple of `draw_group_length`. No doubles.
  void (*draw_groups)(const plugpu_draw& request, void* memory) noexcept;

  // At most sdk::reduce::chunk_length values.
  double (*sum_chunk)(const float* a, const float* b_or_null, std::uint64_t count) noexcept;

  const GemmPath& gemm;
};

extern const Path portable_path;
#ifdef __x86_64__
extern const Path avx2_path;
extern const Path avx512_path;
extern const GemmPath avx2_gemm;
extern const GemmPath avx512_gemm;
#endif

// Whether this processor, and the operating system, can run it.
bool is_supported(const Path& path) noexcept;

const Path& fastest_path() noexcept;

}  // namespace plugpu::cpu
