#include <cstdint>
#include <functional>
#include <vector>

#include "core/fixture.hpp"

namespace plugpu::test {
namespace {

// Two products of 2 x 2 matrices, all in one buffer: a, then b, then c.
struct TwoProducts {
  explicit TwoProducts(Device device) : memory(Buffer<BFloat16>::zeroed(device, 32)) {
    product.struct_size = sizeof product;
    product.factor_type = product.result_type = PLUGPU_TYPE_BFLOAT16;
    product.batch_count = product.m = product.n = product.k = 2;
    product.a_batch_stride = product.b_batch_stride = product.c_batch_stride = 4;
    product.a = memory.data();
    product.b = memory.data() + 8;
    product.c = memory.data() + 16;
  }

  // Empty text if the product is taken after that change.
  std::string refusal(const std::function<void(plugpu_matrix_product&)>& change) const {
    plugpu_matrix_product changed = product;
    change(changed);
    try {
      check(plugpu_gemm(memory.device().handle(), &changed));
    } catch (const Error& error) {
      CHECK(error.status() == Status::invalid_argument);
      return error.what();
    }
    return "";
  }

  Buffer<BFloat16> memory;
  plugpu_matrix_product product{};
};

using Request = plugpu_matrix_product;

}  // namespace

TEST_CASE("gemm refuses types that do not go together, and unknown flags") {
  const TwoProducts two(Device::parse("cpu:0"));
  CHECK(two.refusal([](Request&) {}).empty());
  CHECK(contains(two.refusal([](Request& p) { p.result_type = PLUGPU_TYPE_FLOAT16; }), "type"));
  CHECK(contains(two.refusal([](Request& p) { p.factor_type = PLUGPU_TYPE_FLOAT32; }), "type"));
  CHECK(contains(two.refusal([](Request& p) { p.factor_type = p.result_type = PLUGPU_TYPE_INT32; }),
                 "type"));
  CHECK(contains(two.refusal([](Request& p) { p.flags = 8; }), "flags"));
  CHECK(plugpu_gemm(two.memory.device().handle(), nullptr) == PLUGPU_INVALID_ARGUMENT);

  plugpu_gemm_arguments always_full{};
  always_full.struct_size = sizeof always_full;
  always_full.flags = PLUGPU_GEMM_TF32;
  CHECK(plugpu_gemm_f32(two.memory.device().handle(), &always_full) == PLUGPU_INVALID_ARGUMENT);
}

TEST_CASE("gemm refuses a batch that overflows, overruns its buffer or is misaligned") {
  const TwoProducts two(Device::parse("cpu:0"));
  CHECK(contains(two.refusal([](Request& p) { p.a_batch_stride = 1ULL << 63; }), "overflows"));
  CHECK(contains(two.refusal([](Request& p) { p.b_batch_stride = INT64_MAX; }), "overflows"));
  CHECK(contains(two.refusal([](Request& p) { p.batch_count = (1ULL << 62) + 1; }), "overflows"));
  CHECK(contains(two.refusal([](Request& p) { p.c_stride = UINT64_MAX; }), "overflows"));
  CHECK(contains(two.refusal([](Request& p) { p.c_batch_stride = 1000; }), "matrix c"));
  CHECK(contains(two.refusal([](Request& p) { p.a_stride = 1; }), "a stride of 1"));
  CHECK(
      contains(two.refusal([](Request& p) { p.b = static_cast<const char*>(p.b) + 1; }), "align"));
}

TEST_CASE("the results of a batch may interleave, but overlap neither each other nor a factor") {
  TwoProducts two(Device::parse("cpu:0"));
  const auto results_at = [&](std::uint64_t stride, std::uint64_t apart) {
    return two.refusal([=](Request& p) {
      p.c_stride = stride;
      p.c_batch_stride = apart;
    });
  };
  CHECK(results_at(4, 2).empty());
  CHECK(results_at(5, 3).empty());
  CHECK(contains(results_at(2, 0), "results of a batch overlap"));
  CHECK(contains(results_at(2, 3), "results of a batch overlap"));
  CHECK(contains(results_at(4, 3), "results of a batch overlap"));
  CHECK(contains(two.refusal([](Request& p) { p.b_batch_stride = 5; }), "over one of its factors"));
  CHECK(contains(two.refusal([&](Request& p) { p.a = two.memory.data() + 23; }), "its factors"));
  CHECK(two.refusal([](Request& p) { p.b_batch_stride = 16; }).empty());
}

TEST_CASE("gemm refuses a result inside any matrix of an interleaved factor, but not beside one") {
  auto heads = Buffer<float>::zeroed(cpu_device(), 48);
  const auto weights = Buffer<float>::zeroed(cpu_device(), 8);
  // Two heads of 8 columns, and 8 more columns that belong to neither.
  const MatrixBatch factor(MatrixView(heads, 2, 8, 24), 2, 8);
  const auto write_at = [&](std::size_t first) {
    const MatrixBatch result(MatrixView(heads.view(first, 4), 2, 1), 2);
    return status_of([&] { gemm(result, factor, MatrixView(weights, 8, 1)); });
  };
  CHECK(write_at(2) == Status::invalid_argument);
  CHECK(write_at(10) == Status::invalid_argument);
  CHECK(write_at(34) == Status::invalid_argument);
  CHECK(write_at(16) == Status::ok);
  CHECK(write_at(20) == Status::ok);
}

TEST_CASE("a plugin with only gemm_f32 gets each float product, and the host does the rest") {
  const testing::Fake fake = start_fake("gemm");
  const Device device = fake.backend().device(0);
  const auto square_each = [&]<class T>(T /*zero*/) {
    const auto values = Buffer<T>::from(device, {2, 3, 4});
    Buffer<T> squares(device, 3);
    const MatrixBatch each(MatrixView(values, 1, 1), 3);
    gemm(MatrixBatch(MatrixView(squares, 1, 1), 3), each, each, 1, 0, GemmPrecision::tf32);
    CHECK(squares.to_vector() == std::vector<T>{4, 9, 16});
  };
  square_each(0.0F);
  CHECK(fake.count("library_gemm_f32") == 3);
  square_each(Float16(0));
  square_each(0.0);
  CHECK(fake.count("library_gemm_f32") == 3);
}

}  // namespace plugpu::test
