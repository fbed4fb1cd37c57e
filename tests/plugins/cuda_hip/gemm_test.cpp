#include <cmath>
#include <vector>

#include "plugins/hip/releases.hpp"
#include "support/driver.hpp"

namespace plugpu::test {
namespace {

// Squares `count` numbers as a batch. The host cannot stand in during a capture.
template <class T>
void check_squares_in_a_graph(Device device, std::size_t count) {
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  std::vector<T> numbers(count);
  std::vector<T> expected(count);
  for (std::size_t index = 0; index < count; ++index) {
    numbers[index] = static_cast<T>(index % 13);
    expected[index] = numbers[index] * numbers[index];
  }
  const auto values = Buffer<T>::from(device, numbers);
  Buffer<T> squares(device, count);
  const MatrixBatch each(MatrixView(values, 1, 1), count);
  const auto multiply = [&] { gemm(MatrixBatch(MatrixView(squares, 1, 1), count), each, each); };
  gemm(MatrixView(squares, 1, 1), each.first(), each.first());
  Graph::capture(stream, multiply).launch();
  CHECK((squares.to_vector() == expected));
}

void check_each_type_in_a_graph(Device device) {
  check_squares_in_a_graph<Float16>(device, 1);
  check_squares_in_a_graph<BFloat16>(device, 3);
  check_squares_in_a_graph<float>(device, 3);
  check_squares_in_a_graph<double>(device, 3);
}

}  // namespace

RELEASE_CASE("hipBLAS itself multiplies each type, whichever numbers it has for them") {
  const Driver driver = release.driver();
  check_each_type_in_a_graph(driver.device(0));
}

TEST_CASE("cuBLAS itself multiplies each type") {
  const Driver driver(cuda);
  check_each_type_in_a_graph(driver.device(0));
}

VENDOR_CASE("a batch may be longer than a grid is deep") {
  const Driver driver(vendor);
  check_squares_in_a_graph<BFloat16>(driver.device(0), 65'535 + 2);
}

VENDOR_CASE("TF32 is used when it is asked for, and not by the next product") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const std::vector needs_all_bits(2, std::nextafter(1.0F, 2.0F));
  const auto a = Buffer<float>::from(device, needs_all_bits);
  const auto one = Buffer<float>::from(device, {1});
  Buffer<float> c(device, 2);
  for (const GemmPrecision precision : {GemmPrecision::tf32, GemmPrecision::full}) {
    const std::vector expected =
        precision == GemmPrecision::full ? needs_all_bits : std::vector(2, 1.0F);
    gemm({c, 2, 1}, {a, 2, 1}, {one, 1, 1}, 1, 0, precision);
    CHECK(c.to_vector() == expected);
    gemm(MatrixBatch(MatrixView(c, 1, 1), 2), MatrixBatch(MatrixView(a, 1, 1), 2),
         MatrixView(one, 1, 1), 1, 0, precision);
    CHECK(c.to_vector() == expected);
  }
}

VENDOR_CASE("a 16-bit product undoes the pointer mode that the last borrower left") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  {
    constexpr int on_device = 1;
    const LibraryHandle blas(device, Library::blas);
    REQUIRE(driver.call("cublasSetPointerMode_v2", "hipblasSetPointerMode", blas.native(),
                        on_device) == 0);
  }
  const auto a = Buffer<Float16>::from(device, {3});
  Buffer<float> c(device, 1);
  gemm(MatrixView(c, 1, 1), MatrixView(a, 1, 1), MatrixView(a, 1, 1));
  CHECK(c.to_vector() == std::vector{9.0F});
  CHECK(driver->census(0).handles == 1);
}

TEST_CASE("the host multiplies what a GPU is too old for, but not during a capture") {
  const Driver driver(cuda, {{"ARCHITECTURES", "70,70"}});
  const Stream stream(driver.device(0));
  const StreamGuard on_stream(stream);
  const auto a = Buffer<BFloat16>::from(stream.device(), {1, 2, 3});
  Buffer<float> c(stream.device(), 1);
  const auto multiply = [&] {
    gemm(MatrixView(c, 1, 1), MatrixView(a, 1, 3), MatrixView(a, 3, 1));
  };
  multiply();
  CHECK(c.to_vector() == std::vector{14.0F});
  const Error error = error_of([&] { Graph::capture(stream, multiply).launch(); });
  CHECK(error.status() == Status::invalid_state);
  CHECK(contains(error.what(), "leaves to the host"));
}

}  // namespace plugpu::test
