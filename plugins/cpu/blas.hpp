#pragma once

#include <plugpu/abi/types.h>

namespace plugpu::cpu {

// OpenBLAS, opened on first use.
class Blas {
 public:
  // Throws PLUGPU_UNSUPPORTED, with the reason, if there is none that we can use.
  static const Blas& get();

  [[nodiscard]] const plugpu_library_info& info() const noexcept { return info_; }
  [[nodiscard]] const char* path() const noexcept { return path_; }

  // Throws PLUGPU_UNSUPPORTED for a product that gemm() cannot take.
  static void check_sizes(const plugpu_gemm_arguments& product);
  void gemm(const plugpu_gemm_arguments& product) const noexcept;

 private:
  using Sgemm = void (*)(int order, int transpose_a, int transpose_b, int m, int n, int k,
                         float alpha, const float* a, int a_stride, const float* b, int b_stride,
                         float beta, float* c, int c_stride);

  Blas();

  plugpu_library_info info_;
  const char* path_;
  Sgemm sgemm_;
};

}  // namespace plugpu::cpu
