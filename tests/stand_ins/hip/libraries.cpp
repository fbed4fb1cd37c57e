// What hiprtc, hipBLAS, hipSPARSE, MIOpen and hipRAND offer.

#include "simulator/libraries.hpp"

#include "simulator/compiler.hpp"
#include "simulator/entry.hpp"

using standin::Library;

STANDIN_OFFER_COMPILER(hiprtc, Code);

STANDIN_OFFER(hipblasStatusToString, &standin::library_error_text);
STANDIN_OFFER_LIBRARY(hipblasCreate, handle_create<Library::blas>);
STANDIN_OFFER_LIBRARY(hipblasDestroy, handle_destroy);
STANDIN_OFFER_LIBRARY(hipblasSetStream, handle_set_stream);
STANDIN_OFFER_LIBRARY(hipblasSetPointerMode, handle_set_pointer_mode);
STANDIN_OFFER_LIBRARY(hipblasSetAtomicsMode, handle_set_other_mode);
STANDIN_OFFER_LIBRARY(hipblasSgemm, gemm);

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
