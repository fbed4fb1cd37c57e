#include "ops/gemm.hpp"

#include <algorithm>
#include <plugpu/sdk/float_environment.hpp>
#include <plugpu/sdk/matrix_product.hpp>

#include "backend/dispatch.hpp"
#include "diagnostics/log.hpp"
#include "memory/access.hpp"
#include "ops/gemm_on_host.hpp"
#include "ops/library.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/late_failures.hpp"

namespace plugpu::core {
namespace {

constexpr std::uint32_t transpose_flags = PLUGPU_GEMM_TRANSPOSE_A | PLUGPU_GEMM_TRANSPOSE_B;

struct MatrixShape {
  std::uint64_t rows;
  std::uint64_t columns;
};

MatrixShape stored_shape(MatrixShape shape, std::uint32_t transpose_flag) {
  return transpose_flag != 0 ? MatrixShape{shape.columns, shape.rows} : shape;
}

// One operand of all the products of a batch.
struct StoredMatrices {
  const void* values;
  std::size_t element_size;
  MatrixShape shape;
  std::uint64_t stride;
  std::uint64_t count;
  std::uint64_t batch_stride;
  std::size_t size = 0;  // In bytes, from the first element of all to the last.
  Outcome contents{};

  // In elements, from the first of one matrix to its last.
  [[nodiscard]] std::uint64_t length() const { return (shape.rows - 1) * stride + shape.columns; }

  [[nodiscard]] bool has_gaps() const {
    return size != count * shape.rows * shape.columns * element_size;
  }

  [[nodiscard]] bool has_element_at(const void* place) const {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(values);
    if (offset >= size) {
      return false;
    }
    // Matrices may lie in each other's gaps, so look in each that reaches this far.
    const std::uint64_t last =
        batch_stride != 0 ? std::min(count - 1, offset / element_size / batch_stride) : 0;
    std::uint64_t index = offset / element_size - last * batch_stride;
    for (std::uint64_t seen = 0; seen <= last && index < length(); ++seen, index += batch_stride) {
      if (index % stride < shape.columns) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool has_an_end_of(const StoredMatrices& other) const {
    const auto* first = static_cast<const std::byte*>(other.values);
    return has_element_at(first) || has_element_at(first + other.size - 1);
  }

  // Exact for matrices without gaps. Blocks of one larger matrix may interleave, and that is legal.
  [[nodiscard]] bool surely_overlaps(const StoredMatrices& other) const {
    return has_an_end_of(other) || other.has_an_end_of(*this);
  }

  // The distances are even, so if any two matrices overlap, one overlaps the first.
  [[nodiscard]] bool overlap_each_other() const {
    for (std::uint64_t index = 1; index < count && index * batch_stride < length(); ++index) {
      const std::uint64_t column = index * batch_stride % stride;
      if (column < shape.columns || column + shape.columns > stride) {
        return true;
      }
    }
    return false;
  }
};

// False if it overflows.
bool add_product(std::uint64_t& sum, std::uint64_t count, std::uint64_t step) {
  std::uint64_t product = 0;
  return !__builtin_mul_overflow(count, step, &product) &&
         !__builtin_add_overflow(sum, product, &sum);
}

// Also turns a stride of 0 into the true one.
StoredMatrices use_matrices(const Target& target, StoredMatrices matrices, const char* role) {
  const auto [rows, columns] = matrices.shape;
  if (matrices.stride == 0) {
    matrices.stride = std::max<std::uint64_t>(columns, 1);
  }
  if (matrices.stride < columns) {
    fail(PLUGPU_INVALID_ARGUMENT, "{} has rows of {} elements, but a stride of {}", role, columns,
         matrices.stride);
  }
  if (rows == 0 || columns == 0) {
    return matrices;
  }
  std::uint64_t length = columns;
  if (!add_product(length, rows - 1, matrices.stride) ||
      !add_product(length, matrices.count - 1, matrices.batch_stride) ||
      __builtin_mul_overflow(length, matrices.element_size, &matrices.size)) {
    fail(PLUGPU_INVALID_ARGUMENT, "the size in bytes of {} overflows", role);
  }
  check_aligned(matrices.values, matrices.element_size, role);
  matrices.contents = use_device_range(target, matrices.values, matrices.size, role);
  return matrices;
}

void check_gemm_flags(std::uint32_t flags, std::uint32_t known) {
  if ((flags & ~known) != 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "{:#x} is not a set of the PLUGPU_GEMM_ flags of this call",
         flags);
  }
}

void check_product_types(plugpu_type factors, plugpu_type result) {
  const bool is_narrow = factors == PLUGPU_TYPE_FLOAT16 || factors == PLUGPU_TYPE_BFLOAT16;
  const bool is_wide = factors == PLUGPU_TYPE_FLOAT32 || factors == PLUGPU_TYPE_FLOAT64;
  if (result == factors ? !is_narrow && !is_wide : !is_narrow || result != PLUGPU_TYPE_FLOAT32) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "factors of type {} give no product of type {}: use one floating-point PLUGPU_TYPE_ for "
         "both, or float32 for the product of 16-bit factors",
         factors, result);
  }
}

plugpu_gemm_arguments as_f32_arguments(const plugpu_matrix_product& product) {
  const sdk::DefaultFloatEnvironment environment;
  return sdk::detail::as_arguments(product, static_cast<float>(product.alpha),
                                   static_cast<float>(product.beta));
}

// False, with nothing queued, if the plugin has no way to.
bool multiply_on_device(const Target& target, const plugpu_matrix_product& product) {
  const Device& device = target.stream.device;
  const plugpu_ext_library& entries = device.backend->ext.library;
  const bool suits_f32 = entries.gemm_f32 != nullptr && product.factor_type == PLUGPU_TYPE_FLOAT32;
  if (entries.gemm == nullptr && !suits_f32) {
    return false;
  }
  const Loan blas(target, PLUGPU_LIBRARY_BLAS);
  const bool is_plain =
      suits_f32 && product.batch_count == 1 && (product.flags & PLUGPU_GEMM_TF32) == 0;
  if (!is_plain && call_if_supported(device, "library_gemm", entries.gemm, target.stream.native,
                                     blas.native(), &product)) {
    return true;
  }
  for (std::uint64_t index = 0; suits_f32 && index < product.batch_count; ++index) {
    const plugpu_gemm_arguments one = as_f32_arguments(sdk::detail::product_at(product, index));
    blas.bind();
    call_on(device, "library_gemm_f32", entries.gemm_f32, target.stream.native, blas.native(),
            &one);
  }
  return suits_f32;
}

}  // namespace

void gemm(Device& device, plugpu_matrix_product product) {
  check_gemm_flags(product.flags, transpose_flags | PLUGPU_GEMM_TF32);
  check_product_types(product.factor_type, product.result_type);
  if (product.m == 0 || product.n == 0 || product.batch_count == 0) {
    return;
  }
  const Target target(current_stream(device));
  const std::size_t factor_size = sdk::real_size(product.factor_type);
  const StoredMatrices a =
      use_matrices(target,
                   {product.a, factor_size,
                    stored_shape({product.m, product.k}, product.flags & PLUGPU_GEMM_TRANSPOSE_A),
                    product.a_stride, product.batch_count, product.a_batch_stride},
                   "matrix a");
  const StoredMatrices b =
      use_matrices(target,
                   {product.b, factor_size,
                    stored_shape({product.k, product.n}, product.flags & PLUGPU_GEMM_TRANSPOSE_B),
                    product.b_stride, product.batch_count, product.b_batch_stride},
                   "matrix b");
  const StoredMatrices c = use_matrices(
      target,
      {product.c, sdk::real_size(product.result_type), MatrixShape{product.m, product.n},
       product.c_stride, product.batch_count, product.c_batch_stride},
      "matrix c");
  if (product.k != 0 && (c.surely_overlaps(a) || c.surely_overlaps(b))) {
    fail(PLUGPU_INVALID_ARGUMENT, "a matrix product cannot be written over one of its factors");
  }
  if (c.overlap_each_other()) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "the results of a batch overlap: they are {} x {} with a stride of {}, and {} apart",
         product.m, product.n, c.stride, c.batch_stride);
  }
  product.a_stride = a.stride;
  product.b_stride = b.stride;
  product.c_stride = c.stride;
  if (!multiply_on_device(target, product)) {
    target.refuse_capture("a matrix product that the backend leaves to the host");
    log(PLUGPU_LOG_INFO, "{} has no such matrix product, so the host computes it",
        device.id.c_str());
    gemm_on_host(target.stream, product);
  }

  const Outcome factors = Outcome::both(a.contents, b.contents);
  const Outcome result = product.beta != 0 ? Outcome::both(factors, c.contents) : factors;
  note_written(target, c.values, c.size, c.contents,
               c.has_gaps() ? Outcome::both(result, c.contents) : result);
  depend_on(target.stream, result);
}

void gemm(Device& device, const plugpu_gemm_arguments& arguments) {
  check_gemm_flags(arguments.flags, transpose_flags);
  gemm(device, sdk::detail::as_product(arguments));
}

}  // namespace plugpu::core
