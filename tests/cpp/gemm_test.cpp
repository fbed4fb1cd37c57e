#include <cstdint>
#include <utility>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {
namespace {

struct Matrices : Machine {
  Buffer<float> a = Buffer<float>::from(cpu.device(0), {1, 2, 3, 4, 5, 6});
  Buffer<float> b = Buffer<float>::from(cpu.device(0), {1, 0, 2, 1, 0, 3});
  Buffer<float> c = Buffer<float>::zeroed(cpu.device(0), 4);
};

template <class C, class A, class B>
concept Multipliable = requires(MatrixView<C> c, MatrixView<A> a, MatrixView<B> b) {
  gemm(c, a, b);
  gemm(MatrixBatch(c, 1), MatrixBatch(a, 1), b);
};

static_assert(Multipliable<float, const float, float>);
static_assert(Multipliable<double, double, const double>);
static_assert(Multipliable<Float16, Float16, Float16>);
static_assert(Multipliable<float, const BFloat16, BFloat16>);
static_assert(!Multipliable<const float, float, float>);
static_assert(!Multipliable<float, double, double>);
static_assert(!Multipliable<float, Float16, BFloat16>);
static_assert(!Multipliable<BFloat16, float, float>);
static_assert(!Multipliable<int, int, int>);

}  // namespace

TEST_CASE_METHOD(Matrices, "gemm takes transposes of all three matrices") {
  gemm({c, 2, 2}, {a, 2, 3}, {b, 3, 2});
  CHECK(c.to_vector() == std::vector<float>{5, 11, 14, 23});
  gemm(MatrixView(c, 2, 2).transposed(), {a, 2, 3}, {b, 3, 2});
  CHECK(c.to_vector() == std::vector<float>{5, 14, 11, 23});
  gemm({c, 2, 2}, MatrixView(a, 3, 2).transposed(), {b, 3, 2});
  CHECK(c.to_vector() == std::vector<float>{7, 18, 10, 22});
  gemm({c, 2, 2}, {a, 2, 3}, MatrixView(std::as_const(b), 2, 3).transposed());
  CHECK(c.to_vector() == std::vector<float>{7, 10, 16, 22});
}

TEST_CASE_METHOD(Matrices, "gemm takes strides and both factors") {
  fill(c, 1);
  // The last two columns of a, whose last row has no gap after it.
  gemm({c, 2, 2}, {a.view(1, 5), 2, 2, 3}, {b, 2, 2}, 2.0F, 10.0F);
  CHECK(c.to_vector() == std::vector<float>{26, 16, 44, 22});
}

TEST_CASE_METHOD(Matrices, "a matrix must fit its memory") {
  CHECK(status_of([&] { MatrixView(a, 2, 4); }) == Status::invalid_argument);
  CHECK(status_of([&] { MatrixView(a, 2, 3, 4); }) == Status::invalid_argument);
  CHECK(status_of([&] { MatrixView(a, 2, 3, 2); }) == Status::invalid_argument);
  CHECK(status_of([&] { MatrixView(a, SIZE_MAX / 2 + 2, 2); }) == Status::invalid_argument);
  CHECK(MatrixView(a.view(0, 0), 5, 0).rows() == 5);
}

TEST_CASE_METHOD(Matrices, "gemm refuses shapes that do not match, and mixed devices") {
  const Error shapes = error_of([&] { gemm({c, 2, 2}, {a, 2, 3}, {b, 2, 2}); });
  CHECK(shapes.status() == Status::invalid_argument);
  CHECK(contains(shapes.what(), "2 x 3 on cpu:0 by 2 x 2"));
  CHECK(status_of([&] { gemm({c, 1, 2}, {a, 2, 3}, {b, 3, 2}); }) == Status::invalid_argument);
  CHECK(status_of([&] { gemm({c, 2, 1}, {a, 2, 3}, {b, 3, 2}); }) == Status::invalid_argument);

  const Buffer<float> elsewhere(fake.device(1), 6);
  const Error devices = error_of([&] { gemm({c, 2, 2}, {a, 2, 3}, {elsewhere, 3, 2}); });
  CHECK(devices.status() == Status::wrong_device);
  CHECK(contains(devices.what(), "fake:1"));
}

TEST_CASE_METHOD(Matrices, "gemm refuses a product that overlaps a factor, but not one beside it") {
  CHECK(status_of([&] {
          gemm({a.view(0, 4), 2, 2}, {a.view(2, 4), 2, 2}, {c, 2, 2});
        }) == Status::invalid_argument);
  CHECK(status_of([&] {
          gemm({a.view(2, 4), 2, 2}, {c, 2, 2}, {a.view(0, 4), 2, 2});
        }) == Status::invalid_argument);

  // The last column of `a` becomes its first two columns times the start of `b`.
  plugpu_gemm_arguments blocks{};
  blocks.struct_size = sizeof blocks;
  blocks.m = 2;
  blocks.n = 1;
  blocks.k = 2;
  blocks.alpha = 1;
  blocks.a = a.data();
  blocks.a_stride = 3;
  blocks.b = b.data();
  blocks.c = a.data() + 2;
  blocks.c_stride = 3;
  CHECK(plugpu_gemm_f32(a.device().handle(), &blocks) == PLUGPU_OK);
  CHECK(a.to_vector() == std::vector<float>{1, 2, 1, 4, 5, 4});
}

TEST_CASE_METHOD(Matrices, "gemm takes 16-bit factors, and gives their type or float") {
  const auto narrow = Buffer<BFloat16>::from(cpu.device(0), {1, 2, 3, 4, 5, 256});
  gemm(MatrixView(c, 2, 2), MatrixView(narrow, 2, 3), MatrixView(narrow, 2, 3).transposed());
  CHECK(c.to_vector() == std::vector<float>{14, 782, 782, 65577});
  Buffer<BFloat16> rounded(cpu.device(0), 4);
  gemm(MatrixView(rounded, 2, 2), MatrixView(narrow, 2, 3), MatrixView(narrow, 2, 3).transposed());
  CHECK(rounded.to_vector() == std::vector<BFloat16>{14, 784, 784, 65536});
}

TEST_CASE_METHOD(Matrices, "a batch may share a factor, and be transposed or interleaved") {
  const MatrixBatch rows_of_a(MatrixView(a, 1, 3), 2);
  gemm(MatrixBatch(MatrixView(c, 1, 2), 2), rows_of_a, MatrixView(b, 3, 2));
  CHECK(c.to_vector() == std::vector<float>{5, 11, 14, 23});
  gemm(MatrixBatch(MatrixView(c, 2, 1, 2).transposed(), 2, 1), rows_of_a, MatrixView(b, 3, 2));
  CHECK(c.to_vector() == std::vector<float>{5, 14, 11, 23});
  gemm(MatrixBatch(MatrixView(c, 1, 2), 2), rows_of_a, MatrixBatch(MatrixView(b, 3, 2), 1));
  CHECK(c.to_vector() == std::vector<float>{5, 11, 14, 23});
}

TEST_CASE_METHOD(Matrices, "a batch must fit its memory, and be as long as the others") {
  const MatrixView row(a, 1, 3);
  CHECK(status_of([&] { MatrixBatch(row, 3); }) == Status::invalid_argument);
  CHECK(status_of([&] { MatrixBatch(row, 2, 4); }) == Status::invalid_argument);
  CHECK(status_of([&] { MatrixBatch(row, SIZE_MAX / 2 + 2, 2); }) == Status::invalid_argument);
  CHECK(MatrixBatch(row, SIZE_MAX, 0).count() == SIZE_MAX);

  const Error counts =
      error_of([&] { gemm(MatrixView(c, 1, 2), MatrixBatch(row, 2), MatrixView(b, 3, 2)); });
  CHECK(counts.status() == Status::invalid_argument);
  CHECK(contains(counts.what(), "2 of 1 x 3 on cpu:0"));
}

TEST_CASE_METHOD(Matrices, "gemm refuses a matrix in host memory") {
  const std::vector<float> on_host(6);
  const Error error = error_of([&] { gemm({c, 2, 2}, MatrixView(on_host, 2, 3), {b, 3, 2}); });
  CHECK(error.status() == Status::wrong_device);
  CHECK(contains(error.what(), "2 x 3 on no device"));
}

}  // namespace plugpu::test
