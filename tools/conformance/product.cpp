#include "conformance/product.hpp"

#include <plugpu/sdk/matrix_product.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "conformance/expect.hpp"
#include "conformance/samples.hpp"

namespace plugpu::conformance {

ProductOperand::ProductOperand(Device device, plugpu_type type, std::size_t rows,
                               std::size_t columns, std::size_t count, Spacing spacing,
                               std::uint32_t transpose_flag)
    : type_(type), is_transposed_(transpose_flag != 0), first_(spacing == Spacing::gaps ? 1 : 0) {
  const std::size_t stored_rows = is_transposed_ ? columns : rows;
  const std::size_t length = is_transposed_ ? rows : columns;
  const std::size_t gap = spacing == Spacing::gaps ? 3 : 0;
  stride_ = spacing == Spacing::interleaved ? length * count : length + gap;
  batch_stride_ = spacing == Spacing::interleaved ? length : stored_rows * stride_ + gap;
  if (spacing == Spacing::shared) {
    batch_stride_ = 0;
  }
  values_.assign(first_ + count * batch_stride_ + stored_rows * stride_ + 1,
                 std::numeric_limits<double>::quiet_NaN());

  const std::vector<std::int64_t> words = sample<std::int64_t>(count * rows * columns);
  for (std::size_t index = 0; index < words.size(); ++index) {
    at(index / columns / rows, index / columns % rows, index % columns) =
        static_cast<double>(words[index]) * 0x1P-63;
  }
  memory_ = std::make_shared<Buffer<std::byte>>(device, values_.size() * sdk::real_size(type));
  upload();
}

double& ProductOperand::at(std::size_t matrix, std::size_t row, std::size_t column) {
  return values_[first_ + matrix * batch_stride_ +
                 (is_transposed_ ? column * stride_ + row : row * stride_ + column)];
}

void ProductOperand::upload() {
  sdk::detail::visit_real(type_, [&]<class Stored>(Stored) {
    std::vector<Stored> stored(values_.size());
    for (std::size_t index = 0; index < stored.size(); ++index) {
      stored[index] = static_cast<Stored>(values_[index]);
      values_[index] = static_cast<double>(stored[index]);
    }
    copy(*memory_, std::as_bytes(std::span(stored)));
  });
}

ProductOperand ProductOperand::downloaded() const {
  ProductOperand result = *this;
  sdk::detail::visit_real(type_, [&]<class Stored>(Stored) {
    std::vector<Stored> stored(values_.size());
    copy(std::as_writable_bytes(std::span(stored)), *memory_);
    std::ranges::transform(stored, result.values_.begin(),
                           [](Stored value) { return static_cast<double>(value); });
  });
  return result;
}

std::size_t ProductOperand::count_nans() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(values_, [](double value) { return std::isnan(value); }));
}

void* ProductOperand::data() const {
  return memory_->data() + first_ * sdk::real_size(type_);
}

Product::Product(Device on, const ProductKind& its_kind, ProductShape its_shape,
                 ProductLayout its_layout)
    : device(on),
      kind(its_kind),
      shape(its_shape),
      layout(its_layout),
      a(on, kind.factors, shape.m, shape.k, shape.count, layout.a,
        layout.transposes & PLUGPU_GEMM_TRANSPOSE_A),
      b(on, kind.factors, shape.k, shape.n, shape.count, layout.b,
        layout.transposes & PLUGPU_GEMM_TRANSPOSE_B),
      c(on, kind.result, shape.m, shape.n, shape.count, layout.c, 0) {}

plugpu_matrix_product Product::arguments() const {
  return {.struct_size = sizeof(plugpu_matrix_product),
          .flags = kind.flags | layout.transposes,
          .factor_type = kind.factors,
          .result_type = kind.result,
          .batch_count = shape.count,
          .m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .alpha = alpha,
          .beta = beta,
          .a = a.data(),
          .a_stride = a.stride(),
          .a_batch_stride = a.batch_stride(),
          .b = b.data(),
          .b_stride = b.stride(),
          .b_batch_stride = b.batch_stride(),
          .c = c.data(),
          .c_stride = c.stride(),
          .c_batch_stride = c.batch_stride()};
}

void Product::queue() const {
  const plugpu_matrix_product product = arguments();
  skip_if_unsupported([&] { check(plugpu_gemm(device.handle(), &product)); });
}

void Product::expect_result() {
  const std::string which = describe();
  ProductOperand result = c.downloaded();
  const std::size_t count = shape.count * shape.m * shape.n;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t matrix = index / shape.n / shape.m;
    const std::size_t row = index / shape.n % shape.m;
    const std::size_t column = index % shape.n;
    double expected = beta == 0 ? 0 : beta * c.at(matrix, row, column);
    double magnitudes = std::abs(expected);
    for (std::size_t step = 0; step < shape.k; ++step) {
      const double term = alpha * a.at(matrix, row, step) * b.at(matrix, step, column);
      expected += term;
      magnitudes += std::abs(term);
    }
    // Below this, float16 has fewer bits.
    constexpr double least_normal = 0x1P-14;
    const double allowed = kind.term_error * magnitudes +
                           kind.result_error * std::max(std::abs(expected), least_normal);
    double& actual = result.at(matrix, row, column);
    expect(std::abs(actual - expected) <= allowed, "in {}, c[{}][{}][{}] is {}, not {}", which,
           matrix, row, column, actual, expected);
    actual = c.at(matrix, row, column);
  }
  expect(result.count_nans() == c.count_nans(), "{} wrote into the gaps of c", which);
}

std::string Product::describe() const {
  return fmt::format("a batch of {} in {} with m {}, n {}, k {}{}{}", shape.count, kind.name,
                     shape.m, shape.n, shape.k,
                     (layout.transposes & PLUGPU_GEMM_TRANSPOSE_A) != 0 ? ", a transposed" : "",
                     (layout.transposes & PLUGPU_GEMM_TRANSPOSE_B) != 0 ? ", b transposed" : "");
}

}  // namespace plugpu::conformance
