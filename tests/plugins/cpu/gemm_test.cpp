#include "kernels/gemm.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <plugpu/float16.hpp>
#include <vector>

#include "sdk/draws.hpp"
#include "support/test.hpp"

namespace plugpu::test {
namespace {

struct Shape {
  std::uint64_t m, n, k;
};

// Around the edges of a vector, a tile and a block, on every path.
constexpr std::array<Shape, 12> awkward_shapes{{{1, 1, 1},
                                                {2, 3, 5},
                                                {3, 8, 4},
                                                {4, 16, 7},
                                                {5, 17, 3},
                                                {12, 32, 8},
                                                {13, 47, 9},
                                                {23, 72, 2},
                                                {7, 9, 515},
                                                {1, 530, 6},
                                                {1550, 1, 5},
                                                {11, 259, 257}}};

// With a gap after each row but the last, so that a sanitizer sees any access past the end.
template <class T = float>
struct Matrix {
  Matrix(std::uint64_t rows, std::uint64_t columns, std::uint64_t gap = 3)
      : stride(columns + gap), values((rows - 1) * stride + columns, NAN) {
    for (std::uint64_t row = 0; row < rows; ++row) {
      for (std::uint64_t column = 0; column < columns; ++column) {
        at(row, column) = static_cast<float>((row * row + 5 * column + rows) % 13) - 6;
      }
    }
  }

  T& at(std::uint64_t row, std::uint64_t column) { return values[row * stride + column]; }

  bool operator==(const Matrix& other) const {
    return std::memcmp(values.data(), other.values.data(), values.size() * sizeof(T)) == 0;
  }

  std::uint64_t stride;
  std::vector<T> values;
};

template <class Factor, class Result>
plugpu_matrix_product product_of(Shape shape, const Matrix<Factor>& a, const Matrix<Factor>& b,
                                 Matrix<Result>& c) {
  plugpu_matrix_product product{};
  product.factor_type = detail::type_of<Factor>;
  product.result_type = detail::type_of<Result>;
  product.batch_count = 1;
  product.m = shape.m;
  product.n = shape.n;
  product.k = shape.k;
  product.alpha = 1;
  product.a = a.values.data();
  product.a_stride = a.stride;
  product.b = b.values.data();
  product.b_stride = b.stride;
  product.c = c.values.data();
  product.c_stride = c.stride;
  return product;
}

template <std::uint32_t Cores = 1>
void multiply(const cpu::Path& path, const plugpu_matrix_product& product) {
  cpu::gemm(backwards_host(), path, product, [] { return Cores; });
}

// Sums of small whole numbers are exact in any order, so only the result is rounded.
template <class Factor, class Result>
void check_exact(const cpu::Path& path, Shape shape, std::uint32_t flags, std::uint64_t c_gap) {
  CAPTURE(shape.m, shape.n, shape.k, flags, c_gap, detail::type_of<Factor>, sizeof(Result));
  const bool a_is_transposed = (flags & PLUGPU_GEMM_TRANSPOSE_A) != 0;
  const bool b_is_transposed = (flags & PLUGPU_GEMM_TRANSPOSE_B) != 0;
  auto a = a_is_transposed ? Matrix<Factor>(shape.k, shape.m) : Matrix<Factor>(shape.m, shape.k);
  auto b = b_is_transposed ? Matrix<Factor>(shape.n, shape.k) : Matrix<Factor>(shape.k, shape.n);
  Matrix<Result> c(shape.m, shape.n, c_gap);
  Matrix<Result> expected = c;
  for (std::uint64_t row = 0; row < shape.m; ++row) {
    for (std::uint64_t column = 0; column < shape.n; ++column) {
      double sum = 0;
      for (std::uint64_t step = 0; step < shape.k; ++step) {
        sum += (a_is_transposed ? a.at(step, row) : a.at(row, step)) *
               (b_is_transposed ? b.at(column, step) : b.at(step, column));
      }
      expected.at(row, column) = static_cast<Result>(2 * sum + 3 * c.at(row, column));
    }
  }
  plugpu_matrix_product product = product_of(shape, a, b, c);
  product.flags = flags;
  product.alpha = 2;
  product.beta = 3;
  multiply<4>(path, product);
  CHECK((c == expected));
}

// Each number is the only term of a sum. Adding 0 to it loses only the sign of a zero.
template <class Narrow>
void check_widening(const cpu::Path& path) {
  constexpr Shape shape{1, 1U << 16U, 1};
  Matrix<Narrow> one(1, 1);
  Matrix<Narrow> all(1, shape.n);
  Matrix<> c(1, shape.n);
  one.at(0, 0) = 1;
  for (std::uint64_t bits = 0; bits < shape.n; ++bits) {
    all.at(0, bits) = std::bit_cast<Narrow>(static_cast<std::uint16_t>(bits));
  }
  multiply(path, product_of(shape, one, all, c));
  CHECK(std::ranges::equal(c.values, all.values, [](float got, float given) {
    return std::isnan(given) ? std::isnan(got) : got == given;
  }));
}

void check_products(const cpu::Path& path) {
  if (!cpu::is_supported(path)) {
    skip(std::string("this processor has no ") + path.name);
  }
  constexpr std::uint32_t a = PLUGPU_GEMM_TRANSPOSE_A;
  constexpr std::uint32_t b = PLUGPU_GEMM_TRANSPOSE_B;
  for (const std::uint32_t flags : {0U, a, b, a | b}) {
    for (const Shape shape : awkward_shapes) {
      check_exact<float, float>(path, shape, flags, 0);
      check_exact<float, float>(path, shape, flags, 1);
      check_exact<double, double>(path, shape, flags, 1);
      check_exact<BFloat16, BFloat16>(path, shape, flags, flags % 2);
    }
    constexpr Shape cut_both_ways{131, 133, 260};
    check_exact<float, float>(path, cut_both_ways, flags, 1);
    check_exact<Float16, Float16>(path, {13, 47, 9}, flags, 1);
    check_exact<Float16, float>(path, {7, 35, 515}, flags, 1);
  }
  constexpr Shape more_sums_than_are_kept{530, 531, 2};
  check_exact<BFloat16, BFloat16>(path, more_sums_than_are_kept, 0, 1);
  check_widening<Float16>(path);
  check_widening<BFloat16>(path);
}

TEST_CASE("the portable path multiplies matrices of any shape, and leaves their gaps alone") {
  check_products(cpu::portable_path);
}

#ifdef __x86_64__
TEST_CASE("the AVX2 path multiplies matrices of any shape, and leaves their gaps alone") {
  check_products(cpu::avx2_path);
}

TEST_CASE("the AVX-512 path multiplies matrices of any shape, and leaves their gaps alone") {
  check_products(cpu::avx512_path);
}
#endif

TEST_CASE("a CPU product has the same bits on any number of cores") {
  constexpr Shape shape{301, 203, 600};
  Matrix<> a(shape.m, shape.k);
  const Matrix<> b(shape.k, shape.n);
  a.values = kernel_values<float>(plain_draw(PLUGPU_DRAW_NORMAL_F32, 1, a.values.size()));
  Matrix<> on_one(shape.m, shape.n);
  Matrix on_three = on_one;
  Matrix on_many = on_one;
  multiply<1>(cpu::fastest_path(), product_of(shape, a, b, on_one));
  multiply<3>(cpu::fastest_path(), product_of(shape, a, b, on_three));
  multiply<64>(cpu::fastest_path(), product_of(shape, a, b, on_many));
  CHECK((on_three == on_one));
  CHECK((on_many == on_one));
}

TEST_CASE("a CPU batch gives what its products give one by one, however it is spread") {
  constexpr Shape shape{40, 70, 900};
  constexpr std::uint64_t count = 5;
  Matrix<> a(count * shape.m, shape.k);
  const Matrix<> b(shape.k, shape.n);
  a.values = kernel_values<float>(plain_draw(PLUGPU_DRAW_NORMAL_F32, 1, a.values.size()));
  Matrix<> stacked(count * shape.m, shape.n);
  Matrix<> on_three = stacked;
  Matrix<> on_many = stacked;
  const auto batch_into = [&](Matrix<>& c) {
    plugpu_matrix_product batch = product_of(shape, a, b, c);
    batch.batch_count = count;
    batch.a_batch_stride = shape.m * a.stride;
    batch.c_batch_stride = shape.m * c.stride;
    return batch;
  };
  multiply(cpu::fastest_path(), product_of({count * shape.m, shape.n, shape.k}, a, b, stacked));
  multiply<3>(cpu::fastest_path(), batch_into(on_three));
  multiply<64>(cpu::fastest_path(), batch_into(on_many));
  CHECK((on_three == stacked));
  CHECK((on_many == stacked));
}

TEST_CASE("a CPU product reads neither c when beta is 0, nor its factors when alpha is") {
  constexpr Shape shape{7, 19, 1};
  Matrix<> a(shape.m, shape.k);
  Matrix<> b(shape.k, shape.n);
  Matrix<> c(shape.m, shape.n);
  c.at(0, 0) = c.at(6, 18) = NAN;
  plugpu_matrix_product product = product_of(shape, a, b, c);
  multiply(cpu::fastest_path(), product);
  CHECK(c.at(0, 0) == a.at(0, 0) * b.at(0, 0));
  CHECK(c.at(6, 18) == a.at(6, 0) * b.at(0, 18));

  const Matrix before = c;
  a.at(0, 0) = NAN;
  product.alpha = 0;
  product.beta = 1;
  multiply(cpu::fastest_path(), product);
  CHECK((c == before));
}

}  // namespace
}  // namespace plugpu::test
