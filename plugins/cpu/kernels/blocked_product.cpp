#include "blocked_product.hpp"

#include <plugpu/sdk/matrix_product.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <type_traits>

namespace plugpu::cpu {
namespace {

// A panel of a stays in the first-level cache, a block of b in the second, and one of a in the
// third. Only the depth affects a result's bits, so it is the same on every path.
template <class Sum>
constexpr std::uint64_t block_depth = 1024 / sizeof(Sum);
constexpr std::uint64_t block_columns = 256;
constexpr std::uint64_t block_rows = 1536;

// A 16-bit result is rounded once, so its sums are kept as floats, for a square of about this side.
constexpr std::uint64_t kept_side = 528;

constexpr std::size_t cache_line = 64;

// Where the lines of a factor lie, in elements. See Note [Panels] in paths.hpp.
struct Lines {
  std::uint64_t line_stride;
  std::uint64_t step_stride;

  [[nodiscard]] std::uint64_t at(std::uint64_t line, std::uint64_t step) const {
    return line * line_stride + step * step_stride;
  }
};

Lines rows_of_a(const plugpu_matrix_product& product) {
  return (product.flags & PLUGPU_GEMM_TRANSPOSE_A) != 0 ? Lines{1, product.a_stride}
                                                        : Lines{product.a_stride, 1};
}

Lines columns_of_b(const plugpu_matrix_product& product) {
  return (product.flags & PLUGPU_GEMM_TRANSPOSE_B) != 0 ? Lines{product.b_stride, 1}
                                                        : Lines{1, product.b_stride};
}

// Some lines of a factor, and some steps of each.
struct FactorBlock {
  const void* values;
  Lines lines;
  std::uint64_t count;
  std::uint64_t depth;
};

bool is_narrow(plugpu_type type) {
  return type == PLUGPU_TYPE_FLOAT16 || type == PLUGPU_TYPE_BFLOAT16;
}

template <class Sum>
class BlockedProduct {
 public:
  BlockedProduct(const GemmPath& path, const ProductLoops<Sum>& loops,
                 const plugpu_matrix_product& product)
      : product_(product),
        loops_(loops),
        widen_(product.factor_type == PLUGPU_TYPE_FLOAT16 ? path.widen_float16
                                                          : path.widen_bfloat16) {}

  void run() const {
    const bool keeps_sums = is_narrow(product_.result_type);
    const auto cut = [](std::uint64_t total, std::uint64_t most, std::uint64_t tile) {
      return piece_length(total, divide_up(total, most), tile);
    };
    Workspace space{};
    space.kept_columns = keeps_sums ? cut(product_.n, kept_side, loops_.tile_columns) : 0;
    space.rows = cut(product_.m, keeps_sums ? kept_side : block_rows, loops_.tile_rows);
    space.columns =
        cut(keeps_sums ? space.kept_columns : product_.n, block_columns, loops_.tile_columns);
    const std::size_t needed = size_of(space, depth()) * sizeof(Sum);
    std::size_t size = needed + cache_line;
    // Not `new`, which would run the program's new-handler for memory that we can do without.
    // NOLINTNEXTLINE(cppcoreguidelines-no-malloc)
    const std::unique_ptr<void, void (*)(void*)> memory(std::malloc(size), std::free);
    if (void* start = memory.get(); start != nullptr) {
      run_in(space, static_cast<Sum*>(std::align(cache_line, needed, start, size)));
    } else {
      run_without_heap();
    }
  }

 private:
  // Room for the panels of one block of each factor, and for what 16-bit types need besides.
  struct Workspace {
    std::uint64_t rows;
    std::uint64_t columns;
    std::uint64_t kept_columns;
    Sum* a = nullptr;
    Sum* b = nullptr;
    Sum* widened = nullptr;  // The lines of one panel.
    Sum* kept = nullptr;     // `rows` by `kept_columns` sums.
  };

  static constexpr std::uint64_t size_of(const Workspace& space, std::uint64_t depth) {
    return (space.columns + most_tile_columns + space.rows) * depth +
           space.rows * space.kept_columns;
  }

  [[nodiscard]] std::uint64_t depth() const {
    return divide_up(product_.k, divide_up(product_.k, block_depth<Sum>));
  }

  // Slower, with the same bits. Not inlined, so that only this case needs the large frame.
  [[gnu::noinline]] void run_without_heap() const {
    constexpr Workspace largest{most_tile_rows, most_tile_columns, most_tile_columns};
    alignas(cache_line) std::array<Sum, size_of(largest, block_depth<Sum>)> memory;
    run_in({loops_.tile_rows, loops_.tile_columns, loops_.tile_columns}, memory.data());
  }

  void run_in(Workspace space, Sum* memory) const {
    space.b = memory;
    space.widened = space.b + space.columns * depth();
    space.a = space.widened + most_tile_columns * depth();
    space.kept = space.a + space.rows * depth();
    if constexpr (std::is_same_v<Sum, float>) {
      if (is_narrow(product_.result_type)) {
        return multiply_and_round(space);
      }
    }
    multiply(product_, space);
  }

  void multiply_and_round(const Workspace& space) const {
    for (std::uint64_t row = 0; row < product_.m; row += space.rows) {
      for (std::uint64_t column = 0; column < product_.n; column += space.kept_columns) {
        const plugpu_matrix_product part =
            part_of(product_, {row, column, space.rows, space.kept_columns});
        if (part.beta != 0) {
          widen_({part.c, part.c_stride, part.m, part.n, space.kept});
        }
        plugpu_matrix_product in_floats = part;
        in_floats.c = space.kept;
        in_floats.c_stride = part.n;
        multiply(in_floats, space);
        if (part.result_type == PLUGPU_TYPE_FLOAT16) {
          round_into<Float16>(part, space.kept);
        } else {
          round_into<BFloat16>(part, space.kept);
        }
      }
    }
  }

  template <class Narrow>
  static void round_into(const plugpu_matrix_product& part, const Sum* sums) {
    for (std::uint64_t row = 0; row < part.m; ++row) {
      std::copy_n(sums + row * part.n, part.n, static_cast<Narrow*>(part.c) + row * part.c_stride);
    }
  }

  // c is taken to hold sums, whatever the product calls its type.
  void multiply(const plugpu_matrix_product& product, const Workspace& space) const {
    const Lines a = rows_of_a(product);
    const Lines b = columns_of_b(product);
    const std::uint64_t steps_at_once = depth();
    PanelProduct<Sum> block{};
    block.a = space.a;
    block.b = space.b;
    block.c_stride = product.c_stride;
    block.alpha = static_cast<Sum>(product.alpha);
    for (std::uint64_t row = 0; row < product.m; row += space.rows) {
      block.rows = std::min(space.rows, product.m - row);
      for (std::uint64_t step = 0; step < product.k; step += steps_at_once) {
        block.depth = std::min(steps_at_once, product.k - step);
        block.beta = step == 0 ? static_cast<Sum>(product.beta) : 1;
        pack({element(product.a, a.at(row, step)), a, block.rows, block.depth},
             {loops_.pack_a, loops_.tile_rows, space.a}, space.widened);
        for (std::uint64_t column = 0; column < product.n; column += space.columns) {
          block.columns = std::min(space.columns, product.n - column);
          block.c = static_cast<Sum*>(product.c) + row * product.c_stride + column;
          pack({element(product.b, b.at(column, step)), b, block.columns, block.depth},
               {loops_.pack_b, loops_.tile_columns, space.b}, space.widened);
          loops_.multiply(block);
        }
      }
    }
  }

  [[nodiscard]] const void* element(const void* factor, std::uint64_t index) const {
    return sdk::detail::advanced(factor, product_.factor_type, index);
  }

  struct Panels {
    typename ProductLoops<Sum>::Pack pack;
    std::uint64_t width;
    Sum* values;
  };

  void pack(const FactorBlock& block, const Panels& panels, [[maybe_unused]] Sum* widened) const {
    const auto [line_stride, step_stride] = block.lines;
    if constexpr (std::is_same_v<Sum, float>) {
      if (is_narrow(product_.factor_type)) {
        return widen_and_pack(block, panels, widened);
      }
    }
    panels.pack({static_cast<const Sum*>(block.values), line_stride, step_stride}, block.count,
                block.depth, panels.values);
  }

  void widen_and_pack(const FactorBlock& block, const Panels& panels, Sum* widened) const {
    const std::uint64_t at_once = most_tile_columns / panels.width * panels.width;
    for (std::uint64_t line = 0; line < block.count; line += at_once) {
      const std::uint64_t count = std::min(at_once, block.count - line);
      const void* from = element(block.values, block.lines.at(line, 0));
      Sum* to = panels.values + line * block.depth;
      if (block.lines.step_stride == 1) {
        widen_({from, block.lines.line_stride, count, block.depth, widened});
        panels.pack({widened, block.depth, 1}, count, block.depth, to);
      } else {
        widen_({from, block.lines.step_stride, block.depth, count, widened});
        panels.pack({widened, 1, count}, count, block.depth, to);
      }
    }
  }

  const plugpu_matrix_product& product_;
  const ProductLoops<Sum>& loops_;
  void (*widen_)(const Widening& job) noexcept;
};

}  // namespace

plugpu_matrix_product part_of(plugpu_matrix_product product, const Rectangle& area) {
  using sdk::detail::advanced;
  product.m = std::min(area.rows, product.m - area.row);
  product.n = std::min(area.columns, product.n - area.column);
  product.a = advanced(product.a, product.factor_type, rows_of_a(product).at(area.row, 0));
  product.b = advanced(product.b, product.factor_type, columns_of_b(product).at(area.column, 0));
  product.c = advanced(product.c, product.result_type, area.row * product.c_stride + area.column);
  return product;
}

void multiply_on_caller(const GemmPath& path, const plugpu_matrix_product& product) noexcept {
  if (product.factor_type == PLUGPU_TYPE_FLOAT64) {
    BlockedProduct(path, path.doubles, product).run();
  } else {
    BlockedProduct(path, path.floats, product).run();
  }
}

}  // namespace plugpu::cpu
