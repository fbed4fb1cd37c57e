#pragma once

// A batch of matrix products, with its operands on a device and its reference in double.

#include <plugpu/plugpu.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace plugpu::conformance {

struct ProductKind {
  const char* name;
  plugpu_type factors;
  plugpu_type result;
  std::uint32_t flags;
  double term_error;    // Allowed, as a part of the sum of the terms' magnitudes.
  double result_error;  // Allowed, as a part of the result.
};

// Ample for float32 in any order of summation, and far too little for TF32 or 16 bits.
inline constexpr double float32_error = 2e-6;

inline constexpr std::array<ProductKind, 7> product_kinds{{
    {"float32", PLUGPU_TYPE_FLOAT32, PLUGPU_TYPE_FLOAT32, 0, float32_error, 0},
    {"TF32", PLUGPU_TYPE_FLOAT32, PLUGPU_TYPE_FLOAT32, PLUGPU_GEMM_TF32, 0x1P-9, 0},
    {"float64", PLUGPU_TYPE_FLOAT64, PLUGPU_TYPE_FLOAT64, 0, 1e-14, 0},
    {"float16", PLUGPU_TYPE_FLOAT16, PLUGPU_TYPE_FLOAT16, 0, float32_error, 0x1P-10},
    {"float16 to float32", PLUGPU_TYPE_FLOAT16, PLUGPU_TYPE_FLOAT32, 0, float32_error, 0},
    {"bfloat16", PLUGPU_TYPE_BFLOAT16, PLUGPU_TYPE_BFLOAT16, 0, float32_error, 0x1P-7},
    {"bfloat16 to float32", PLUGPU_TYPE_BFLOAT16, PLUGPU_TYPE_FLOAT32, 0, float32_error, 0},
}};

struct ProductShape {
  std::size_t m;
  std::size_t n;
  std::size_t k;
  std::size_t count = 1;
};

// How the matrices of one operand lie in memory.
enum class Spacing {
  dense,
  gaps,         // Of odd lengths: before the first matrix, after each row and after each matrix.
  interleaved,  // Side by side, as the columns of one wider matrix.
  shared,       // One matrix for the whole batch.
};

struct ProductLayout {
  std::uint32_t transposes = 0;
  Spacing a = Spacing::gaps;
  Spacing b = Spacing::gaps;
  Spacing c = Spacing::gaps;
};

// Holds random numbers, with NaNs in its gaps.
class ProductOperand {
 public:
  ProductOperand(Device device, plugpu_type type, std::size_t rows, std::size_t columns,
                 std::size_t count, Spacing spacing, std::uint32_t transpose_flag);

  // On the host, until upload().
  double& at(std::size_t matrix, std::size_t row, std::size_t column);
  void upload();
  [[nodiscard]] ProductOperand downloaded() const;

  [[nodiscard]] std::size_t count_nans() const;
  [[nodiscard]] void* data() const;
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] std::size_t batch_stride() const { return batch_stride_; }

 private:
  plugpu_type type_;
  bool is_transposed_;
  std::size_t first_;
  std::size_t stride_;
  std::size_t batch_stride_;
  std::vector<double> values_;
  std::shared_ptr<Buffer<std::byte>> memory_;
};

struct Product {
  Product(Device on, const ProductKind& its_kind, ProductShape its_shape,
          ProductLayout its_layout = {});

  [[nodiscard]] plugpu_matrix_product arguments() const;
  void queue() const;

  // The device's c is the product of what the host's operands hold, and its gaps are as they were.
  void expect_result();

  Device device;
  ProductKind kind;
  ProductShape shape;
  ProductLayout layout;
  double alpha = 1.5;
  double beta = -0.25;
  ProductOperand a;
  ProductOperand b;
  ProductOperand c;

 private:
  [[nodiscard]] std::string describe() const;
};

}  // namespace plugpu::conformance
