#include <plugpu/abi/ext/library.h>

#include <array>
#include <cmath>
#include <limits>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

struct ProductShape {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
};

enum class Layout { plain, transposed };

// A matrix on the host and on the device, with a gap after each stored row.
struct Operand {
  static constexpr std::size_t gap = 3;

  Operand(Device device, std::size_t row_count, std::size_t column_count, Layout stored_as)
      : layout(stored_as),
        stored_rows(layout == Layout::plain ? row_count : column_count),
        stored_columns(layout == Layout::plain ? column_count : row_count),
        host(sample_floats(stored_rows * stride() + 1)),
        buffer(Buffer<float>::from(device, host)) {}

  [[nodiscard]] std::size_t stride() const { return stored_columns + gap; }

  [[nodiscard]] std::size_t index(std::size_t row, std::size_t column) const {
    return layout == Layout::plain ? row * stride() + column : column * stride() + row;
  }

  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    return host[index(row, column)];
  }

  MatrixView<float> view() {
    const MatrixView<float> stored(buffer, stored_rows, stored_columns, stride());
    return layout == Layout::plain ? stored : stored.transposed();
  }

  Layout layout;
  std::size_t stored_rows;
  std::size_t stored_columns;
  std::vector<float> host;
  Buffer<float> buffer;
};

void expect_product(Device device, ProductShape shape, Layout a_layout, Layout b_layout) {
  constexpr float alpha = 1.5F;
  constexpr float beta = -0.25F;
  // Ample for float32 in any order of summation, and far too little for TF32 or half precision.
  constexpr double tolerance = 2e-5;
  Operand a(device, shape.rows, shape.depth, a_layout);
  Operand b(device, shape.depth, shape.columns, b_layout);
  Operand c(device, shape.rows, shape.columns, Layout::plain);
  skip_if_unsupported([&] { gemm(c.view(), a.view(), b.view(), alpha, beta); });
  std::vector<float> result = c.buffer.to_vector();
  const std::string which =
      fmt::format("a product with m {}, n {}, k {}{}{}", shape.rows, shape.columns, shape.depth,
                  a_layout == Layout::plain ? "" : ", a transposed",
                  b_layout == Layout::plain ? "" : ", b transposed");
  for (std::size_t row = 0; row < shape.rows; ++row) {
    for (std::size_t column = 0; column < shape.columns; ++column) {
      double expected = beta * c.at(row, column);
      for (std::size_t step = 0; step < shape.depth; ++step) {
        expected += alpha * a.at(row, step) * b.at(step, column);
      }
      const std::size_t index = c.index(row, column);
      expect(std::abs(result[index] - expected) <= tolerance, "in {}, c[{}][{}] is {}, not {}",
             which, row, column, result[index], expected);
      result[index] = c.host[index];
    }
  }
  expect_same(result, c.host, "in the gaps between the rows of " + which);
}

CONFORMANCE_CASE(libraries, "gemm matches a reference in full float32, in every layout") {
  subject.require(PLUGPU_EXT_LIBRARY);
  constexpr std::array<ProductShape, 5> shapes{
      {{1, 1, 1}, {2, 3, 5}, {33, 17, 29}, {64, 48, 32}, {4, 3, 0}}};
  for (const ProductShape shape : shapes) {
    for (const Layout a_layout : {Layout::plain, Layout::transposed}) {
      for (const Layout b_layout : {Layout::plain, Layout::transposed}) {
        expect_product(subject.device, shape, a_layout, b_layout);
      }
    }
  }
}

CONFORMANCE_CASE(libraries, "gemm happens in stream order, and with beta 0 does not read c") {
  subject.require(PLUGPU_EXT_LIBRARY);
  const Device device = subject.device;
  const std::vector<float> values{1, 2, 3, 4};
  const Buffer<float> matrix = Buffer<float>::from(device, values);
  const Buffer<float> identity = Buffer<float>::from(device, {1, 0, 0, 1});
  const auto multiply = [&](Buffer<float>& c) {
    gemm({c, 2, 2}, {matrix, 2, 2}, {identity, 2, 2});
  };
  // On the default stream first, so that the handle has to be bound anew.
  Buffer<float> spoiled(device, values.size());
  fill(spoiled, std::numeric_limits<float>::quiet_NaN());
  skip_if_unsupported([&] { multiply(spoiled); });
  expect_same(spoiled.to_vector(), values, "after a product with beta 0 into NaNs");
  expect_write_in_stream_order<float>(device, values, multiply, "a product");
}

void expect_lending(const Subject& subject, Library library) {
  const std::string name = library_info(subject.backend(), library).name;
  expect(!name.empty(), "library {} has no name", static_cast<int>(library));
  const DeviceGuard on_device(subject.device);
  const LibraryHandle held(subject.device, library);
  expect(held.native() != nullptr, "the {} handle is null", name);
  if (library == Library::random) {
    expect_error(Status::invalid_state, "borrowing the one vendor generator twice",
                 [&] { LibraryHandle(subject.device, library); });
    return;
  }
  void* returned = nullptr;
  const auto borrow = [&](std::size_t) {
    const Stream stream(subject.device);
    const StreamGuard on_stream(stream);
    const LibraryHandle handle(subject.device, library);
    expect(handle.native() != held.native(), "two borrowers hold the same {} handle", name);
    expect(returned == nullptr || returned == handle.native(), "an idle {} handle was not reused",
           name);
    returned = handle.native();
  };
  on_threads(1, borrow);
  subject.device
      .synchronize();  // A handle is not idle while its last stream may still be using it.
  on_threads(1, borrow);
}

CONFORMANCE_CASE(libraries, "each handle has one borrower at a time, and is reused") {
  subject.require(PLUGPU_EXT_LIBRARY);
  bool found = false;
  for (const Library library : {Library::blas, Library::sparse, Library::dnn, Library::random}) {
    if (library_is_available(subject.backend(), library)) {
      found = true;
      expect_lending(subject, library);
    } else {
      expect_error(Status::unsupported, "borrowing from a library that is not available",
                   [&] { LibraryHandle(subject.device, library); });
    }
  }
  if (!found) {
    skip("none of the vendor's libraries is installed");
  }
  subject.device.trim();
}

}  // namespace
}  // namespace plugpu::conformance
