#include "gemm.hpp"

#include <plugpu/sdk/float_environment.hpp>
#include <plugpu/sdk/matrix_product.hpp>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "blocked_product.hpp"

namespace plugpu::cpu {
namespace {

struct TileShape {
  std::uint64_t rows;
  std::uint64_t columns;
};

TileShape tile_for(const GemmPath& path, plugpu_type factors) {
  return factors == PLUGPU_TYPE_FLOAT64
             ? TileShape{path.doubles.tile_rows, path.doubles.tile_columns}
             : TileShape{path.floats.tile_rows, path.floats.tile_columns};
}

// As in BLAS, the factors are not read if they cannot matter, nor is c if beta is 0.
void scale_result(const plugpu_matrix_product& product) {
  sdk::detail::visit_real(product.result_type, [&]<class Stored>(Stored) {
    using Sum = std::conditional_t<std::is_same_v<Stored, double>, double, float>;
    const auto beta = static_cast<Sum>(product.beta);
    for (std::uint64_t row = 0; row < product.m; ++row) {
      Stored* values = static_cast<Stored*>(product.c) + row * product.c_stride;
      for (std::uint64_t column = 0; column < product.n; ++column) {
        values[column] = beta == 0 ? 0 : beta * values[column];
      }
    }
  });
}

// Cuts each c of a batch into rectangles. No sum is split, so the cut does not affect the result.
class Partition {
 public:
  Partition(TileShape tile, const plugpu_matrix_product& batch, std::uint64_t parts_of_each)
      : batch_(batch), rows_(batch.m), columns_(batch.n) {
    // What the slowest part costs, in multiply-adds for each step. It packs its own factors.
    const auto cost = [](std::uint64_t rows, std::uint64_t columns) {
      constexpr std::uint64_t packing_cost = 16;
      return rows * columns + packing_cost * (rows + columns);
    };
    for (std::uint64_t down = 1; down <= parts_of_each; ++down) {
      const std::uint64_t rows = piece_length(batch.m, down, tile.rows);
      const std::uint64_t columns = piece_length(batch.n, parts_of_each / down, tile.columns);
      if (cost(rows, columns) < cost(rows_, columns_)) {
        rows_ = rows;
        columns_ = columns;
      }
    }
    across_ = divide_up(batch.n, columns_);
    of_each_ = divide_up(batch.m, rows_) * across_;
  }

  [[nodiscard]] std::uint64_t size() const { return batch_.batch_count * of_each_; }

  plugpu_matrix_product operator[](std::uint64_t index) const {
    const std::uint64_t part = index % of_each_;
    return part_of(sdk::detail::product_at(batch_, index / of_each_),
                   {part / across_ * rows_, part % across_ * columns_, rows_, columns_});
  }

 private:
  const plugpu_matrix_product& batch_;
  std::uint64_t rows_;
  std::uint64_t columns_;
  std::uint64_t across_ = 0;
  std::uint64_t of_each_ = 0;
};

std::uint64_t tasks_worth_making(TileShape tile, const plugpu_matrix_product& batch) {
  // Less work than this takes about as long as waking a thread.
  constexpr std::uint64_t least_multiply_adds = std::uint64_t{1} << 20;
  // A thin product is bound by reading its wide factor, and takes as long as one a tile thick.
  const std::uint64_t area = std::max(batch.m, tile.rows) * std::max(batch.n, tile.columns);
  return batch.batch_count * area / divide_up(least_multiply_adds, batch.k);
}

// A tile is wider than it is high, so a contiguous column of c is computed faster as a row.
plugpu_matrix_product column_as_row(plugpu_matrix_product product) {
  if (product.n == 1 && product.c_stride == 1) {
    std::swap(product.m, product.n);
    std::swap(product.a, product.b);
    std::swap(product.a_stride, product.b_stride);
    std::swap(product.a_batch_stride, product.b_batch_stride);
    // The factors change places, and each is transposed.
    constexpr std::uint32_t a = PLUGPU_GEMM_TRANSPOSE_A;
    constexpr std::uint32_t b = PLUGPU_GEMM_TRANSPOSE_B;
    product.flags = ((product.flags & b) != 0 ? 0 : a) | ((product.flags & a) != 0 ? 0 : b);
    product.c_stride = product.n;
  }
  return product;
}

// Compares bits, since a processor that flushes subnormals takes them for zero.
bool is_zero(double value) {
  return __builtin_bit_cast(std::uint64_t, value) << 1U == 0;
}

}  // namespace

void gemm(const plugpu_host& host, const Path& path, const plugpu_matrix_product& request,
          std::uint32_t (*count_cores)()) noexcept {
  const plugpu_matrix_product batch = column_as_row(request);
  if (batch.k == 0 || is_zero(batch.alpha)) {
    const sdk::DefaultFloatEnvironment environment;
    for (std::uint64_t index = 0; index < batch.batch_count; ++index) {
      scale_result(sdk::detail::product_at(batch, index));
    }
    return;
  }
  const TileShape tile = tile_for(path.gemm, batch.factor_type);
  const std::uint64_t worth = tasks_worth_making(tile, batch);
  const std::uint64_t tasks = worth <= 1 ? 1 : std::min<std::uint64_t>(worth, count_cores());
  const Partition parts(tile, batch, divide_up(tasks, batch.batch_count));
  const std::uint64_t per_task = divide_up(parts.size(), tasks);
  auto run = [&](std::uint64_t task) {
    const sdk::DefaultFloatEnvironment environment;
    const std::uint64_t end = std::min((task + 1) * per_task, parts.size());
    for (std::uint64_t index = task * per_task; index < end; ++index) {
      multiply_on_caller(path.gemm, parts[index]);
    }
  };
  if (tasks == 1) {
    run(0);
    return;
  }
  host.parallel_for(
      divide_up(parts.size(), per_task),
      [](void* user, std::uint64_t task) { (*static_cast<decltype(run)*>(user))(task); }, &run);
}

}  // namespace plugpu::cpu
