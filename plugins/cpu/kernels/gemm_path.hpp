#pragma once

// The inner loops of a matrix product, for any width of vector. The rule at the top of
// vector_path.hpp applies here too. See Note [Panels] in paths.hpp.
//
// `Isa` gives the vector types `Floats` and `Doubles`, `fma` for each, and the shape of a tile that
// just fills its registers: `tile_rows` by `tile_vectors`. For WideningLoops it gives more types.

#include <cstdint>
#include <cstring>

#include "paths.hpp"
#include "widening_path.hpp"

namespace plugpu::cpu {

template <class Isa, class Sum, class Real>
class GemmLoops {
 public:
  static constexpr ProductLoops<Sum> loops() noexcept {
    return {tile_rows, tile_columns, pack<tile_rows>, pack<tile_columns>, multiply};
  }

 private:
  using Quad = float __attribute__((vector_size(4 * sizeof(float))));
  using Pair = double __attribute__((vector_size(2 * sizeof(double))));

  static constexpr std::uint64_t lanes = sizeof(Real) / sizeof(Sum);
  static constexpr std::uint64_t square_side = sizeof(Quad) / sizeof(Sum);
  static constexpr std::uint64_t tile_rows = Isa::tile_rows;
  static constexpr std::uint64_t tile_columns = Isa::tile_vectors * lanes;
  static_assert(tile_rows >= 4 && tile_rows <= most_tile_rows && tile_columns <= most_tile_columns);

  static std::uint64_t smaller(std::uint64_t a, std::uint64_t b) { return a < b ? a : b; }

  template <class Vector>
  static Vector load(const Sum* from) {
    Vector values;
    std::memcpy(&values, from, sizeof(values));
    return values;
  }

  template <class Vector>
  static void store(Sum* to, Vector values) {
    std::memcpy(to, &values, sizeof(values));
  }

  // Subtracting zero changes no value, whereas adding it would turn -0 into +0.
  static Real broadcast(Sum value) { return value - Real{}; }

  static void transpose_square(const float* from, std::uint64_t from_stride, float* to,
                               std::uint64_t to_stride) {
    const auto a = load<Quad>(from);
    const auto b = load<Quad>(from + from_stride);
    const auto c = load<Quad>(from + 2 * from_stride);
    const auto d = load<Quad>(from + 3 * from_stride);
    const Quad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const Quad ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const Quad cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    const Quad cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    store(to, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
    store(to + to_stride, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
    store(to + 2 * to_stride, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
    store(to + 3 * to_stride, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
  }

  static void transpose_square(const double* from, std::uint64_t from_stride, double* to,
                               std::uint64_t to_stride) {
    const auto a = load<Pair>(from);
    const auto b = load<Pair>(from + from_stride);
    store(to, __builtin_shufflevector(a, b, 0, 2));
    store(to + to_stride, __builtin_shufflevector(a, b, 1, 3));
  }

  // Packs `count` lines, at most a panel's, from step `first` on.
  template <std::uint64_t Width>
  static void pack_singly(const Factor<Sum> lines, std::uint64_t count, std::uint64_t first,
                          std::uint64_t depth, Sum* panel) {
    std::memset(panel + first * Width, 0, (depth - first) * Width * sizeof(Sum));
    for (std::uint64_t line = 0; line < count; ++line) {
      for (std::uint64_t step = first; step < depth; ++step) {
        panel[step * Width + line] =
            lines.values[line * lines.line_stride + step * lines.step_stride];
      }
    }
  }

  // Packs a whole panel of lines that are each contiguous.
  template <std::uint64_t Width>
  static void pack_transposing(const Factor<Sum> lines, std::uint64_t depth, Sum* panel) {
    std::uint64_t step = 0;
    for (; step + square_side <= depth; step += square_side) {
      for (std::uint64_t group = 0; group < Width; group += square_side) {
        const std::uint64_t line = smaller(group, Width - square_side);  // The last may overlap.
        transpose_square(lines.values + line * lines.line_stride + step, lines.line_stride,
                         panel + step * Width + line, Width);
      }
    }
    pack_singly<Width>(lines, Width, step, depth, panel);
  }

  // Packs whole panels of lines that lie side by side. A few steps at a time keep both the reads
  // and the writes in runs.
  template <std::uint64_t Width>
  static void pack_copying(const Factor<Sum> lines, std::uint64_t count, std::uint64_t depth,
                           Sum* panels) {
    constexpr std::uint64_t steps_at_once = 8;
    for (std::uint64_t first = 0; first < depth; first += steps_at_once) {
      const std::uint64_t end = smaller(first + steps_at_once, depth);
      for (std::uint64_t line = 0; line < count; line += Width) {
        for (std::uint64_t step = first; step < end; ++step) {
          std::memcpy(panels + line * depth + step * Width,
                      lines.values + step * lines.step_stride + line, Width * sizeof(Sum));
        }
      }
    }
  }

  template <std::uint64_t Width>
  static void pack(const Factor<Sum>& lines, std::uint64_t count, std::uint64_t depth,
                   Sum* panels) noexcept {
    const auto from = [&](std::uint64_t line) {
      return Factor<Sum>{lines.values + line * lines.line_stride, lines.line_stride,
                         lines.step_stride};
    };
    const std::uint64_t whole = count - count % Width;
    if (lines.line_stride == 1) {
      pack_copying<Width>(lines, whole, depth, panels);
    } else {
      for (std::uint64_t line = 0; line < whole; line += Width) {
        pack_transposing<Width>(from(line), depth, panels + line * depth);
      }
    }
    if (whole != count) {
      pack_singly<Width>(from(whole), count - whole, 0, depth, panels + whole * depth);
    }
  }

  // The loops over rows and vectors must be unrolled, or the sums would not stay in registers.
  // Inlined, it would have to share those with its callers.
  template <std::uint64_t Rows, std::uint64_t Vectors>
  [[gnu::noinline]] static void multiply_tile(const PanelProduct<Sum>& tile) {
    Real sums[Rows][Vectors] = {};
    for (std::uint64_t row = 0; row < Rows; ++row) {
      __builtin_prefetch(tile.c + row * tile.c_stride);
      __builtin_prefetch(tile.c + row * tile.c_stride + tile.columns - 1);
    }
    const Sum* a = tile.a;
    const Sum* b = tile.b;
#pragma GCC unroll 4
    for (std::uint64_t step = tile.depth; step != 0; --step, a += tile_rows, b += tile_columns) {
#pragma GCC unroll 16
      for (std::uint64_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
        for (std::uint64_t vector = 0; vector < Vectors; ++vector) {
          sums[row][vector] =
              Isa::fma(broadcast(a[row]), load<Real>(b + vector * lanes), sums[row][vector]);
        }
      }
    }
    const Real alpha = broadcast(tile.alpha);
    const Sum beta = tile.beta;
    Sum* const c = tile.c;
    const std::uint64_t c_stride = tile.c_stride;
#pragma GCC unroll 16
    for (std::uint64_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
      for (std::uint64_t vector = 0; vector < Vectors; ++vector) {
        Sum* place = c + row * c_stride + vector * lanes;
        const Real kept = beta == 0 ? Real{} : beta * load<Real>(place);
        store(place, Isa::fma(alpha, sums[row][vector], kept));
      }
    }
  }

  // Finds the smallest loop that covers the tile.
  template <std::uint64_t Rows = tile_rows, std::uint64_t Vectors = Isa::tile_vectors>
  static void multiply_fitted(const PanelProduct<Sum>& tile) {
    if constexpr (Rows > 1) {
      if (tile.rows < Rows) {
        return multiply_fitted<Rows - 1, Vectors>(tile);
      }
    }
    if constexpr (Vectors > 1) {
      if (tile.columns <= (Vectors - 1) * lanes) {
        return multiply_fitted<Rows, Vectors - 1>(tile);
      }
    }
    multiply_tile<Rows, Vectors>(tile);
  }

  // For a tile whose last vector would reach past the edge of c.
  static void multiply_in_copy(const PanelProduct<Sum>& tile) {
    Sum copy[tile_rows][tile_columns] = {};
    for (std::uint64_t row = 0; row < tile.rows && tile.beta != 0; ++row) {
      std::memcpy(copy[row], tile.c + row * tile.c_stride, tile.columns * sizeof(Sum));
    }
    PanelProduct<Sum> moved = tile;
    moved.c = copy[0];
    moved.c_stride = tile_columns;
    multiply_fitted(moved);
    for (std::uint64_t row = 0; row < tile.rows; ++row) {
      std::memcpy(tile.c + row * tile.c_stride, copy[row], tile.columns * sizeof(Sum));
    }
  }

  static void multiply(const PanelProduct<Sum>& block) noexcept {
    PanelProduct<Sum> tile = block;
    for (std::uint64_t row = 0; row < block.rows; row += tile_rows) {
      tile.a = block.a + row * block.depth;
      tile.rows = smaller(tile_rows, block.rows - row);
      for (std::uint64_t column = 0; column < block.columns; column += tile_columns) {
        tile.b = block.b + column * block.depth;
        tile.c = block.c + row * block.c_stride + column;
        tile.columns = smaller(tile_columns, block.columns - column);
        if (tile.columns % lanes == 0) {
          multiply_fitted(tile);
        } else {
          multiply_in_copy(tile);
        }
      }
    }
  }
};

template <class Isa>
constexpr GemmPath make_gemm_path() noexcept {
  return {GemmLoops<Isa, float, typename Isa::Floats>::loops(),
          GemmLoops<Isa, double, typename Isa::Doubles>::loops(), WideningLoops<Isa>::float16,
          WideningLoops<Isa>::bfloat16};
}

}  // namespace plugpu::cpu
