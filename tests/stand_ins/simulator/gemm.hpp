#pragma once

// The matrix products of cuBLAS and hipBLAS. They are column-major, and take either vendor's
// numbers for an operation.

#include <plugpu/abi/types.h>

#include "simulator/libraries.hpp"

namespace standin {

enum class Sums { float32, tf32, float64 };

struct GemmMatrices {
  const void* address;
  plugpu_type type;
  int stride;
  long long batch_stride;
};

struct GemmRequest {
  int a_operation;
  int b_operation;
  int m;
  int n;
  int k;
  const void* alpha;
  GemmMatrices a;
  GemmMatrices b;
  const void* beta;
  GemmMatrices c;
  int count;
  Sums sums;
};

struct TypeNumbers {
  int float16;
  int bfloat16;
  int float32;
  int float64;
};

plugpu_type type_numbered(int number, const TypeNumbers& numbers);

void queue_gemm(const LibraryHandle& handle, const GemmRequest& request);

void gemm(void* handle, int a_operation, int b_operation, int m, int n, int k, const float* alpha,
          const float* a, int a_stride, const float* b, int b_stride, const float* beta, float* c,
          int c_stride);

// The calls that take any type, and their policy. `Blas` reads one library's numbers.
template <class Blas>
struct TypedGemms : LibraryPolicy {
  static int after(Code code) {
    return code == Code::not_supported ? Blas::not_supported : LibraryPolicy::after(code);
  }

  static void batched(void* handle, int a_operation, int b_operation, int m, int n, int k,
                      const void* alpha, const void* a, int a_type, int a_stride, long long a_apart,
                      const void* b, int b_type, int b_stride, long long b_apart, const void* beta,
                      void* c, int c_type, int c_stride, long long c_apart, int count, int sums,
                      int algorithm) {
    const LibraryHandle& found = on_own_device(handle);
    require(algorithm == Blas::algorithm, Code::invalid_value, "no such algorithm");
    const GemmMatrices left{a, Blas::type(found, a_type), a_stride, a_apart};
    const GemmMatrices right{b, Blas::type(found, b_type), b_stride, b_apart};
    const GemmMatrices result{c, Blas::type(found, c_type), c_stride, c_apart};
    queue_gemm(found, {a_operation, b_operation, m, n, k, alpha, left, right, beta, result, count,
                       Blas::sums(found, sums)});
  }

  static void single(void* handle, int a_operation, int b_operation, int m, int n, int k,
                     const void* alpha, const void* a, int a_type, int a_stride, const void* b,
                     int b_type, int b_stride, const void* beta, void* c, int c_type, int c_stride,
                     int sums, int algorithm) {
    batched(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, a_stride, 0, b, b_type,
            b_stride, 0, beta, c, c_type, c_stride, 0, 1, sums, algorithm);
  }

  static void single_with_flags(void* handle, int a_operation, int b_operation, int m, int n, int k,
                                const void* alpha, const void* a, int a_type, int a_stride,
                                const void* b, int b_type, int b_stride, const void* beta, void* c,
                                int c_type, int c_stride, int sums, int algorithm, int /*flags*/) {
    single(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, a_stride, b, b_type,
           b_stride, beta, c, c_type, c_stride, sums, algorithm);
  }
};

}  // namespace standin

#define STANDIN_OFFER_GEMM(symbol, condition, Blas, function)                     \
  STANDIN_OFFER_LIBRARY_IF(symbol, condition, standin::TypedGemms<standin::Blas>, \
                           standin::TypedGemms<standin::Blas>::function)
