#pragma once

// A product of matrices in the terms of cuBLAS and hipBLAS.

#include <plugpu/abi/types.h>
#include <plugpu/sdk/shared_library.hpp>

#include "cuda_hip/library_spec.hpp"

namespace plugpu::cuda_hip {

// The libraries are column-major, and so see each matrix transposed. They compute
// c' = op(b)' op(a)', in which b is on the left.
struct ColumnMajor {
  // Throws PLUGPU_UNSUPPORTED for a size that is no int.
  ColumnMajor(const LibrarySpec& spec, const plugpu_matrix_product& product);

  int left_operation;
  int right_operation;
  int rows;
  int columns;
  int depth;
  int left_stride;
  int right_stride;
  int result_stride;
};

// The calls that take any type, as one copy of a library spells them.
class TypedGemm {
 public:
  TypedGemm(const LibrarySpec& spec, const sdk::SharedLibrary& library);

  [[nodiscard]] bool exists() const { return single_ != nullptr && batched_ != nullptr; }

  // Gives the library's result. The batch's count is an int.
  [[nodiscard]] int queue(void* handle, const ColumnMajor& shape,
                          const plugpu_matrix_product& batch) const;

 private:
  using Single = int (*)(void*, int, int, int, int, int, const void*, const void*, int, int,
                         const void*, int, int, const void*, void*, int, int, int, int);
  using Batched = int (*)(void*, int, int, int, int, int, const void*, const void*, int, int,
                          long long, const void*, int, int, long long, const void*, void*, int, int,
                          long long, int, int, int);

  const TypedGemmSpec* spec_ = nullptr;
  Single single_ = nullptr;
  Batched batched_ = nullptr;
};

}  // namespace plugpu::cuda_hip
