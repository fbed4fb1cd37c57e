#include <plugpu/abi/ext/graph.h>

#include <limits>
#include <optional>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/ordering.hpp"
#include "conformance/product.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

constexpr std::uint32_t transposed_a = PLUGPU_GEMM_TRANSPOSE_A;
constexpr std::uint32_t transposed_b = PLUGPU_GEMM_TRANSPOSE_B;
constexpr std::array all_transposes{0U, transposed_a, transposed_b, transposed_a | transposed_b};

constexpr ProductLayout dense_layout{0, Spacing::dense, Spacing::dense, Spacing::dense};

void expect_product(Device device, const ProductKind& kind, ProductShape shape,
                    ProductLayout layout = {}) {
  Product product(device, kind, shape, layout);
  product.queue();
  product.expect_result();
}

CONFORMANCE_CASE(libraries, "gemm matches a reference in double, for every type and layout") {
  constexpr std::array<ProductShape, 4> odd_shapes{{{1, 1, 1}, {2, 3, 5}, {33, 17, 29}, {4, 3, 0}}};
  // A library has other code for what is aligned, and only that may use a GPU's matrix units.
  constexpr ProductShape aligned{32, 24, 64};
  for (const ProductKind& kind : product_kinds) {
    for (const std::uint32_t transposes : all_transposes) {
      for (const ProductShape shape : odd_shapes) {
        expect_product(subject.device, kind, shape, {transposes});
      }
      ProductLayout layout = dense_layout;
      layout.transposes = transposes;
      expect_product(subject.device, kind, aligned, layout);
    }
  }
}

CONFORMANCE_CASE(libraries, "the matrices of a batch may have gaps, interleave, or be shared") {
  using enum Spacing;
  for (const ProductKind& kind : product_kinds) {
    for (const std::uint32_t transposes : all_transposes) {
      expect_product(subject.device, kind, {5, 7, 9, 3}, {transposes});
      expect_product(subject.device, kind, {8, 16, 8, 2},
                     {transposes, interleaved, shared, interleaved});
      expect_product(subject.device, kind, {3, 1, 4, 5}, {transposes, shared, interleaved, dense});
    }
    expect_product(subject.device, kind, {32, 32, 32, 2}, dense_layout);
    expect_product(subject.device, kind, {4, 3, 0, 2});
  }
}

CONFORMANCE_CASE(libraries, "an empty product or batch writes nothing") {
  for (const ProductKind& kind : product_kinds) {
    for (const ProductShape shape : {ProductShape{0, 3, 2, 2}, {3, 0, 2, 2}, {3, 2, 2, 0}}) {
      expect_product(subject.device, kind, shape);
    }
  }
}

// Each sum passes through thousands on its way to 1, and has no 16-bit form on the way.
CONFORMANCE_CASE(libraries, "gemm keeps sums of 16-bit factors in float32 to the end") {
  constexpr ProductShape long_sums{8, 8, 4096};
  for (ProductKind kind : product_kinds) {
    kind.term_error = 0;
    Product product(subject.device, kind, long_sums, dense_layout);
    product.alpha = 1;
    product.beta = 0;
    for (std::size_t step = 0; step < long_sums.k; ++step) {
      for (std::size_t line = 0; line < long_sums.m; ++line) {
        product.a.at(0, line, step) = step < long_sums.k / 2 ? 1 : -1;
        product.b.at(0, step, line) = step == line ? 18 : 17;
      }
    }
    product.a.upload();
    product.b.upload();
    product.queue();
    product.expect_result();
  }
}

CONFORMANCE_CASE(libraries, "with beta 0, gemm does not read c") {
  for (const ProductKind& kind : product_kinds) {
    for (const ProductShape shape : {ProductShape{2, 3, 4, 1}, {2, 3, 4, 2}, {2, 3, 0, 2}}) {
      Product product(subject.device, kind, shape);
      product.beta = 0;
      product.c.at(shape.count - 1, 1, 2) = std::numeric_limits<double>::quiet_NaN();
      product.c.upload();
      product.queue();
      product.expect_result();
    }
  }
}

template <class T>
void expect_product_in_stream_order(Device device) {
  const std::vector<T> values{1, 2, 3, 4};
  const auto matrix = Buffer<T>::from(device, values);
  const auto identity = Buffer<T>::from(device, {1, 0, 0, 1});
  const auto multiply = [&](Buffer<T>& c) {
    gemm(MatrixView(c, 2, 2), MatrixView(matrix, 2, 2), MatrixView(identity, 2, 2));
  };
  // On the default stream first, so that the handle has to be bound anew.
  Buffer<T> first(device, values.size());
  skip_if_unsupported([&] { multiply(first); });
  expect_same(first.to_vector(), values, "after a product on the default stream");
  expect_write_in_stream_order<T>(device, values, multiply, "a product");
}

CONFORMANCE_CASE(libraries, "gemm happens in stream order") {
  expect_product_in_stream_order<float>(subject.device);
  expect_product_in_stream_order<BFloat16>(subject.device);
}

// Null if the backend leaves this product to the host.
std::optional<Graph> captured_product(const Stream& stream, const Product& product) {
  try {
    return Graph::capture(stream, [&] { product.queue(); });
  } catch (const Error& error) {
    if (error.status() != Status::invalid_state) {
      throw;
    }
    return std::nullopt;
  }
}

CONFORMANCE_CASE(graphs, "a captured product runs at each launch, and not in the capture") {
  subject.require(PLUGPU_EXT_GRAPH);
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  skip_if_unsupported([&] { const Graph empty = Graph::capture(stream, [] {}); });
  for (const ProductKind& kind : product_kinds) {
    for (const ProductShape shape : {ProductShape{5, 7, 9, 1}, {8, 8, 16, 3}}) {
      Product product(subject.device, kind, shape);
      product.queue();  // Some libraries cannot make a handle during a capture.
      product.c.upload();
      const std::optional<Graph> graph = captured_product(stream, product);
      if (!graph) {
        skip(fmt::format("the host computes products in {}, which no graph can hold", kind.name));
      }
      for (int launch = 0; launch < 2; ++launch) {
        graph->launch();
        product.expect_result();
        product.c = product.c.downloaded();
      }
    }
  }
}

}  // namespace
}  // namespace plugpu::conformance
