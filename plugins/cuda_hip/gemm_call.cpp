#include "cuda_hip/gemm_call.hpp"

#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/float_environment.hpp>

#include <climits>
#include <string>

namespace plugpu::cuda_hip {
namespace {

int gemm_size(std::uint64_t size) {
  if (size > INT_MAX) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the BLAS library takes sizes and strides below 2^31");
  }
  return static_cast<int>(size);
}

int storage_number(const TypedGemmSpec& spec, plugpu_type type) {
  switch (type) {
    case PLUGPU_TYPE_FLOAT16:
      return spec.stored_as.float16;
    case PLUGPU_TYPE_BFLOAT16:
      return spec.stored_as.bfloat16;
    case PLUGPU_TYPE_FLOAT32:
      return spec.stored_as.float32;
    case PLUGPU_TYPE_FLOAT64:
      return spec.stored_as.float64;
    default:
      throw sdk::Error(PLUGPU_UNSUPPORTED, "there is no product of type " + std::to_string(type));
  }
}

int sum_number(const TypedGemmSpec& spec, const plugpu_matrix_product& product) {
  if (product.factor_type == PLUGPU_TYPE_FLOAT32) {
    return (product.flags & PLUGPU_GEMM_TF32) != 0 ? spec.summed_as.tf32 : spec.summed_as.float32;
  }
  return product.factor_type == PLUGPU_TYPE_FLOAT64 ? spec.summed_as.float64
                                                    : spec.summed_as.of_16_bits;
}

// alpha or beta, which the libraries read in the type of the sums.
class GemmScalar {
 public:
  explicit GemmScalar(double value) : wide_(value) {
    const sdk::DefaultFloatEnvironment environment;
    narrow_ = static_cast<float>(wide_);
  }

  [[nodiscard]] const void* for_factors(plugpu_type type) const {
    return type == PLUGPU_TYPE_FLOAT64 ? static_cast<const void*>(&wide_) : &narrow_;
  }

 private:
  double wide_;
  float narrow_ = 0;
};

}  // namespace

// With k = 0 neither factor is read, but the library still checks their strides.
ColumnMajor::ColumnMajor(const LibrarySpec& spec, const plugpu_matrix_product& product)
    : left_operation((product.flags & PLUGPU_GEMM_TRANSPOSE_B) != 0 ? spec.transposed
                                                                    : spec.as_stored),
      right_operation((product.flags & PLUGPU_GEMM_TRANSPOSE_A) != 0 ? spec.transposed
                                                                     : spec.as_stored),
      rows(gemm_size(product.n)),
      columns(gemm_size(product.m)),
      depth(gemm_size(product.k)),
      left_stride(depth == 0 ? rows : gemm_size(product.b_stride)),
      right_stride(depth == 0 ? columns : gemm_size(product.a_stride)),
      result_stride(gemm_size(product.c_stride)) {}

TypedGemm::TypedGemm(const LibrarySpec& spec, const sdk::SharedLibrary& library) {
  for (const TypedGemmSpec& candidate : spec.typed_gemms) {
    if (library.find<void*>(candidate.marker) != nullptr) {
      spec_ = &candidate;
      single_ = library.find<Single>(candidate.single);
      batched_ = library.find<Batched>(candidate.batched);
      return;
    }
  }
}

int TypedGemm::queue(void* handle, const ColumnMajor& shape,
                     const plugpu_matrix_product& batch) const {
  const int factors = storage_number(*spec_, batch.factor_type);
  const int result = storage_number(*spec_, batch.result_type);
  const int sums = sum_number(*spec_, batch);
  const GemmScalar alpha(batch.alpha);
  const GemmScalar beta(batch.beta);
  if (batch.batch_count == 1) {
    return single_(handle, shape.left_operation, shape.right_operation, shape.rows, shape.columns,
                   shape.depth, alpha.for_factors(batch.factor_type), batch.b, factors,
                   shape.left_stride, batch.a, factors, shape.right_stride,
                   beta.for_factors(batch.factor_type), batch.c, result, shape.result_stride, sums,
                   spec_->algorithm);
  }
  const auto apart = [](std::uint64_t stride) { return static_cast<long long>(stride); };
  return batched_(handle, shape.left_operation, shape.right_operation, shape.rows, shape.columns,
                  shape.depth, alpha.for_factors(batch.factor_type), batch.b, factors,
                  shape.left_stride, apart(batch.b_batch_stride), batch.a, factors,
                  shape.right_stride, apart(batch.a_batch_stride),
                  beta.for_factors(batch.factor_type), batch.c, result, shape.result_stride,
                  apart(batch.c_batch_stride), static_cast<int>(batch.batch_count), sums,
                  spec_->algorithm);
}

}  // namespace plugpu::cuda_hip
