// What NVRTC, cuBLAS, cuSPARSE, cuDNN and cuRAND offer.

#include "simulator/libraries.hpp"

#include <library_types.h>

#include <cstdlib>

#include "cuda/attributes.hpp"
#include "simulator/compiler.hpp"
#include "simulator/entry.hpp"
#include "simulator/gemm.hpp"

namespace standin {
namespace {

constexpr int default_math = 0;
constexpr int tf32_math = 3;
constexpr int no_reduced_precision = 16;  // A flag.

// As cuBLAS 13.1 does on an H100: the variable is read when the first handle is made, and leaves
// the pedantic mode alone.
void set_math_mode(void* handle, int mode) {
  static const bool is_overridden = [] {
    const char* value = std::getenv("NVIDIA_TF32_OVERRIDE");
    return value != nullptr && std::string_view(value) == "1";
  }();
  handle_set_other_mode(handle, mode);
  LibraryHandle& found = *machine().library_handles.at(handle);
  const int kind = mode & ~no_reduced_precision;
  found.uses_tf32 = kind == tf32_math || (kind == default_math && is_overridden);
  found.rounds_partial_sums = (mode & no_reduced_precision) == 0;
}

void create_blas(void** handle) {
  create_handle(Library::blas, handle);
  set_math_mode(*handle, default_math);
}

struct Cublas {
  static constexpr int algorithm = -1;
  static constexpr int not_supported = 15;

  static plugpu_type type(const LibraryHandle& handle, int number) {
    constexpr int first_with_bfloat16 = 8;
    int major = 0;
    cuda::device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                           handle.context->device);
    require(number != CUDA_R_16BF || major >= first_with_bfloat16, Code::not_supported);
    return type_numbered(number, {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F});
  }

  // cublasComputeType_t. The others are real, but less exact than plugpu promises.
  static Sums sums(const LibraryHandle& handle, int number) {
    enum { float32 = 68, pedantic = 69, float64 = 70, fast_tf32 = 77 };
    if (number == float32) {
      return handle.uses_tf32 ? Sums::tf32 : Sums::float32;
    }
    require(number == pedantic || number == float64 || number == fast_tf32, Code::invalid_value,
            "no such compute type");
    return number == pedantic ? Sums::float32 : number == float64 ? Sums::float64 : Sums::tf32;
  }
};

}  // namespace
}  // namespace standin

using standin::Library;

STANDIN_OFFER_COMPILER(nvrtc, CUBIN);

STANDIN_OFFER(cublasGetStatusName, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(cublasGetProperty, library_version_part);
STANDIN_OFFER_LIBRARY(cublasCreate_v2, create_blas);
STANDIN_OFFER_LIBRARY(cublasDestroy_v2, handle_destroy);
STANDIN_OFFER_LIBRARY(cublasSetStream_v2, handle_set_stream);
STANDIN_OFFER_LIBRARY(cublasSetPointerMode_v2, handle_set_pointer_mode);
STANDIN_OFFER_LIBRARY(cublasSetMathMode, set_math_mode);
STANDIN_OFFER_LIBRARY(cublasSetAtomicsMode, handle_set_other_mode);
STANDIN_OFFER_LIBRARY(cublasSgemm_v2, gemm);
STANDIN_OFFER_GEMM(cublasGemmEx, true, Cublas, single);
STANDIN_OFFER_GEMM(cublasGemmStridedBatchedEx, true, Cublas, batched);

STANDIN_OFFER(cusparseGetErrorName, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(cusparseGetProperty, library_version_part);
STANDIN_OFFER_LIBRARY(cusparseCreate, handle_create<Library::sparse>);
STANDIN_OFFER_LIBRARY(cusparseDestroy, handle_destroy);
STANDIN_OFFER_LIBRARY(cusparseSetStream, handle_set_stream);
STANDIN_OFFER_LIBRARY(cusparseSetPointerMode, handle_set_pointer_mode);

STANDIN_OFFER(cudnnGetErrorString, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(cudnnGetProperty, library_version_part);
STANDIN_OFFER_LIBRARY(cudnnCreate, handle_create<Library::dnn>);
STANDIN_OFFER_LIBRARY(cudnnDestroy, handle_destroy);
STANDIN_OFFER_LIBRARY(cudnnSetStream, handle_set_stream);

STANDIN_OFFER_LIBRARY(curandGetProperty, library_version_part);
STANDIN_OFFER_GENERATOR(curand);
