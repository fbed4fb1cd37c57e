// hiprtc, hipBLAS and hipRAND, over NVRTC, cuBLAS and cuRAND. Most calls differ in name alone.

#include <library_types.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "export.hpp"
#include "forwarder/contexts.hpp"

namespace standin::forwarder {
namespace {

// To each of the three this means that it is not initialized, or as good as that.
constexpr int absent = 1;

using Sonames = std::array<const char*, 2>;
constexpr Sonames nvrtc{"libnvrtc.so.13", "libnvrtc.so.12"};
constexpr Sonames cublas{"libcublas.so.13", "libcublas.so.12"};
constexpr Sonames curand{"libcurand.so.10", "libcurand.so"};

template <const Sonames& Names>
void* library_symbol(const char* name) try {
  static const plugpu::sdk::SharedLibrary library = plugpu::sdk::SharedLibrary::open(Names);
  return library.find<void*>(name);
} catch (const plugpu::sdk::Error&) {
  return nullptr;
}

template <const Sonames& Names, class... Arguments>
int call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(library_symbol<Names>(name));
  return function != nullptr ? function(arguments...) : absent;
}

template <const Sonames& Names, class... Arguments>
int call_on_device(const char* name, Arguments... arguments) {
  const Entered entered(thread_device());
  return entered.result() == CUDA_SUCCESS ? call<Names>(name, arguments...) : absent;
}

const char* compiler_error_text(int result) {
  auto* text = reinterpret_cast<const char* (*)(int)>(library_symbol<nvrtc>("nvrtcGetErrorString"));
  return text != nullptr ? text(result) : "there is no NVRTC to forward to";
}

// NVRTC has all that HIP's header declares built in.
int create_program(void** program, const char* source, const char* name, int header_count,
                   const char* const* headers, const char* const* header_names) {
  std::vector<const char*> texts(headers, headers + header_count);
  std::vector<const char*> names(header_names, header_names + header_count);
  texts.push_back("");
  names.push_back("hip/hip_runtime.h");
  return call<nvrtc, void**, const char*, const char*, int, const char* const*, const char* const*>(
      "nvrtcCreateProgram", program, source, name, header_count + 1, texts.data(), names.data());
}

int compile_program(void* program, int option_count, const char* const* options) {
  constexpr std::string_view architecture = "--offload-arch=gfx0";
  std::vector<std::string> translated;
  for (const std::string_view option : std::vector(options, options + option_count)) {
    if (option.starts_with(architecture)) {
      translated.push_back("--gpu-architecture=sm_" +
                           std::string(option.substr(architecture.size())));
    } else if (option == "-ffp-contract=off") {
      translated.emplace_back("--fmad=false");
    } else if (option == "-fapprox-func") {
      translated.emplace_back("--use_fast_math");
    } else if (option == "-fgpu-flush-denormals-to-zero") {
      translated.emplace_back("--ftz=true");
    } else if (!option.starts_with("-O") && !option.starts_with("-g")) {
      translated.emplace_back(option);
    }
  }
  std::vector<const char*> pointers;
  pointers.reserve(translated.size());
  for (const std::string& option : translated) {
    pointers.push_back(option.c_str());
  }
  return call<nvrtc, void*, int, const char* const*>(
      "nvrtcCompileProgram", program, static_cast<int>(pointers.size()), pointers.data());
}

constexpr int first_operation = 111;  // HIPBLAS_OP_N, which is 0 to cuBLAS.

// rocBLAS rounds no partial sum to 16 bits.
int create_blas(void** handle) {
  constexpr int no_reduced_precision = 16;
  const int result = call_on_device<cublas>("cublasCreate_v2", handle);
  return result != 0 ? result
                     : call_on_device<cublas>("cublasSetMathMode", *handle, no_reduced_precision);
}

// From hipblasDatatype_t. cuBLAS refuses what any other number becomes.
int data_type(int type) {
  enum { float16 = 150, float32 = 151, float64 = 152, bfloat16 = 168, none = 99 };
  switch (type) {
    case float16:
      return CUDA_R_16F;
    case bfloat16:
      return CUDA_R_16BF;
    case float32:
      return CUDA_R_32F;
    default:
      return type == float64 ? int{CUDA_R_64F} : int{none};
  }
}

int compute_type(int type) {
  enum { float32 = 68, float64 = 70, none = 99 };
  return data_type(type) == CUDA_R_32F ? float32 : data_type(type) == CUDA_R_64F ? float64 : none;
}

int gemm_algorithm(int algorithm) {
  constexpr int hipblas_default = 160;
  return algorithm == hipblas_default ? -1 : algorithm;
}

int gemm_result(int result) {
  enum { hipblas_not_supported = 7, cublas_invalid_value = 7, cublas_not_supported = 15 };
  constexpr int hipblas_invalid_value = 3;
  if (result == cublas_invalid_value) {
    return hipblas_invalid_value;
  }
  return result == cublas_not_supported ? hipblas_not_supported : result;
}

int gemm_ex(void* handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
            const void* a, int a_type, int a_stride, const void* b, int b_type, int b_stride,
            const void* beta, void* c, int c_type, int c_stride, int sums, int algorithm) {
  return gemm_result(call_on_device<cublas>(
      "cublasGemmEx", handle, a_operation - first_operation, b_operation - first_operation, m, n, k,
      alpha, a, data_type(a_type), a_stride, b, data_type(b_type), b_stride, beta, c,
      data_type(c_type), c_stride, compute_type(sums), gemm_algorithm(algorithm)));
}

int gemm_batched_ex(void* handle, int a_operation, int b_operation, int m, int n, int k,
                    const void* alpha, const void* a, int a_type, int a_stride, long long a_apart,
                    const void* b, int b_type, int b_stride, long long b_apart, const void* beta,
                    void* c, int c_type, int c_stride, long long c_apart, int count, int sums,
                    int algorithm) {
  return gemm_result(call_on_device<cublas>(
      "cublasGemmStridedBatchedEx", handle, a_operation - first_operation,
      b_operation - first_operation, m, n, k, alpha, a, data_type(a_type), a_stride, a_apart, b,
      data_type(b_type), b_stride, b_apart, beta, c, data_type(c_type), c_stride, c_apart, count,
      compute_type(sums), gemm_algorithm(algorithm)));
}

int gemm(void* handle, int a_operation, int b_operation, int m, int n, int k, const float* alpha,
         const float* a, int a_stride, const float* b, int b_stride, const float* beta, float* c,
         int c_stride) {
  return call_on_device<cublas>("cublasSgemm_v2", handle, a_operation - first_operation,
                                b_operation - first_operation, m, n, k, alpha, a, a_stride, b,
                                b_stride, beta, c, c_stride);
}

int create_generator(void** handle, int /*type*/) {
  constexpr int philox = 161;  // CURAND_RNG_PSEUDO_PHILOX4_32_10
  return call_on_device<curand>("curandCreateGenerator", handle, philox);
}

}  // namespace

#define RENAMED(ours, caller, theirs, ...)                                              \
  STANDIN_EXPORT(ours, static_cast<int (*)(__VA_ARGS__)>([](auto... arguments) -> int { \
                   return caller(#theirs, arguments...);                                \
                 }))

STANDIN_EXPORT(hiprtcGetErrorString, &compiler_error_text);
STANDIN_EXPORT(hiprtcCreateProgram, &create_program);
STANDIN_EXPORT(hiprtcCompileProgram, &compile_program);
RENAMED(hiprtcVersion, call<nvrtc>, nvrtcVersion, int*, int*);
RENAMED(hiprtcDestroyProgram, call<nvrtc>, nvrtcDestroyProgram, void**);
RENAMED(hiprtcAddNameExpression, call<nvrtc>, nvrtcAddNameExpression, void*, const char*);
RENAMED(hiprtcGetLoweredName, call<nvrtc>, nvrtcGetLoweredName, void*, const char*, const char**);
RENAMED(hiprtcGetProgramLogSize, call<nvrtc>, nvrtcGetProgramLogSize, void*, size_t*);
RENAMED(hiprtcGetProgramLog, call<nvrtc>, nvrtcGetProgramLog, void*, char*);
RENAMED(hiprtcGetCodeSize, call<nvrtc>, nvrtcGetCUBINSize, void*, size_t*);
RENAMED(hiprtcGetCode, call<nvrtc>, nvrtcGetCUBIN, void*, char*);

STANDIN_EXPORT(hipblasSgemm, &gemm);
STANDIN_EXPORT(hipblasGemmEx, &gemm_ex);
STANDIN_EXPORT(hipblasGemmStridedBatchedEx, &gemm_batched_ex);
STANDIN_EXPORT(hipblasCreate, &create_blas);
RENAMED(hipblasDestroy, call_on_device<cublas>, cublasDestroy_v2, void*);
RENAMED(hipblasSetStream, call_on_device<cublas>, cublasSetStream_v2, void*, void*);
RENAMED(hipblasSetPointerMode, call_on_device<cublas>, cublasSetPointerMode_v2, void*, int);

STANDIN_EXPORT(hiprandCreateGenerator, &create_generator);
RENAMED(hiprandDestroyGenerator, call_on_device<curand>, curandDestroyGenerator, void*);
RENAMED(hiprandSetStream, call_on_device<curand>, curandSetStream, void*, void*);
RENAMED(hiprandSetPseudoRandomGeneratorSeed, call_on_device<curand>,
        curandSetPseudoRandomGeneratorSeed, void*, unsigned long long);
RENAMED(hiprandSetGeneratorOffset, call_on_device<curand>, curandSetGeneratorOffset, void*,
        unsigned long long);
RENAMED(hiprandGenerate, call_on_device<curand>, curandGenerate, void*, unsigned*, size_t);

}  // namespace standin::forwarder
