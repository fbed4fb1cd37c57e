// What hiprtc, hipBLAS, hipSPARSE, MIOpen and hipRAND offer.

#include "simulator/libraries.hpp"

#include "hip/release.hpp"
#include "simulator/compiler.hpp"
#include "simulator/entry.hpp"
#include "simulator/gemm.hpp"

namespace standin {
namespace {

// rocBLAS has the default mode and XF32, and hipBLAS refuses the rest.
void set_hipblas_math_mode(void* handle, int mode) {
  require(mode == 0 || mode == 1, Code::not_supported, "rocBLAS has no such math mode");
  machine().library_handles.at(handle)->uses_tf32 = mode == 1;
}

enum class Numbers { by_release, of_v2 };

template <Numbers Which>
struct Hipblas {
  static constexpr int algorithm = 160;
  static constexpr int not_supported = 7;

  static bool takes_hip_types() { return Which == Numbers::of_v2 || hip::is_at_least(7, 0); }

  static plugpu_type type(const LibraryHandle& /*handle*/, int number) {
    constexpr TypeNumbers hip_data_type{2, 14, 0, 1};
    constexpr TypeNumbers hipblas_datatype{150, 168, 151, 152};
    return type_numbered(number, takes_hip_types() ? hip_data_type : hipblas_datatype);
  }

  static Sums sums(const LibraryHandle& handle, int number) {
    const int float32 = takes_hip_types() ? 2 : 151;
    const int float64 = takes_hip_types() ? 7 : 152;
    require(number == float32 || number == float64, Code::not_supported,
            "rocBLAS has no such compute type");
    return number == float64 ? Sums::float64 : handle.uses_tf32 ? Sums::tf32 : Sums::float32;
  }
};

using PlainHipblas = Hipblas<Numbers::by_release>;
using HipblasV2 = Hipblas<Numbers::of_v2>;

bool has_v2_names() {
  return hip::is_at_least(6, 0) && !hip::is_at_least(7, 0);
}

}  // namespace
}  // namespace standin

using standin::has_v2_names;
using standin::Library;
using standin::hip::is_at_least;

STANDIN_OFFER_COMPILER(hiprtc, Code);

STANDIN_OFFER(hipblasStatusToString, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(hipblasCreate, handle_create<Library::blas>);
STANDIN_OFFER_LIBRARY(hipblasDestroy, handle_destroy);
STANDIN_OFFER_LIBRARY(hipblasSetStream, handle_set_stream);
STANDIN_OFFER_LIBRARY(hipblasSetPointerMode, handle_set_pointer_mode);
STANDIN_OFFER_LIBRARY(hipblasSetAtomicsMode, handle_set_other_mode);
STANDIN_OFFER_LIBRARY(hipblasSgemm, gemm);
STANDIN_OFFER_LIBRARY_IF(hipblasSetMathMode, is_at_least(6, 1), standin::LibraryPolicy,
                         standin::set_hipblas_math_mode);
STANDIN_OFFER_GEMM(hipblasGemmEx, true, PlainHipblas, single);
STANDIN_OFFER_GEMM(hipblasGemmStridedBatchedEx, true, PlainHipblas, batched);
STANDIN_OFFER_GEMM(hipblasGemmEx_v2, has_v2_names(), HipblasV2, single);
STANDIN_OFFER_GEMM(hipblasGemmStridedBatchedEx_v2, has_v2_names(), HipblasV2, batched);
STANDIN_OFFER_GEMM(hipblasGemmExWithFlags, is_at_least(6, 0), PlainHipblas, single_with_flags);

STANDIN_OFFER_LIBRARY(hipsparseCreate, handle_create<Library::sparse>);
STANDIN_OFFER_LIBRARY(hipsparseDestroy, handle_destroy);
STANDIN_OFFER_LIBRARY(hipsparseSetStream, handle_set_stream);
STANDIN_OFFER_LIBRARY(hipsparseSetPointerMode, handle_set_pointer_mode);

STANDIN_OFFER(miopenGetErrorString, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(miopenGetVersion, library_version);
STANDIN_OFFER_LIBRARY(miopenCreate, handle_create<Library::dnn>);
STANDIN_OFFER_LIBRARY(miopenDestroy, handle_destroy);
STANDIN_OFFER_LIBRARY(miopenSetStream, handle_set_stream);

STANDIN_OFFER_GENERATOR(hiprand);
