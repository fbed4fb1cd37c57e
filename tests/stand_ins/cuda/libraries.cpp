// What NVRTC, cuBLAS, cuSPARSE, cuDNN and cuRAND offer.

#include "simulator/libraries.hpp"

#include "simulator/compiler.hpp"
#include "simulator/entry.hpp"

using standin::Library;

STANDIN_OFFER_COMPILER(nvrtc, CUBIN);

STANDIN_OFFER(cublasGetStatusName, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(cublasGetProperty, library_version_part);
STANDIN_OFFER_LIBRARY(cublasCreate_v2, handle_create<Library::blas>);
STANDIN_OFFER_LIBRARY(cublasDestroy_v2, handle_destroy);
STANDIN_OFFER_LIBRARY(cublasSetStream_v2, handle_set_stream);
STANDIN_OFFER_LIBRARY(cublasSetPointerMode_v2, handle_set_pointer_mode);
STANDIN_OFFER_LIBRARY(cublasSetMathMode, handle_set_other_mode);
STANDIN_OFFER_LIBRARY(cublasSetAtomicsMode, handle_set_other_mode);
STANDIN_OFFER_LIBRARY(cublasSgemm_v2, gemm);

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
