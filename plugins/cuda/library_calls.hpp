#pragma once

#include "cuda_hip/library_spec.hpp"

namespace plugpu::cuda {

// The common spellings are NVRTC's own. It always optimizes, and refuses to be told so.
inline constexpr auto nvrtc_spellings = std::to_array<cuda_hip::OptionSpelling>({
    {"-O0"},
    {"-O1"},
    {"-O2"},
    {"-O3"},
    {"-g", {"-lineinfo"}},
});

inline constexpr cuda_hip::CompilerSpec nvrtc{
    .name = "NVRTC",
    .architecture_option = "--gpu-architecture=",
    .survives_unknown_architecture = true,
    .version = "nvrtcVersion",
    .error_text = "nvrtcGetErrorString",
    .create = "nvrtcCreateProgram",
    .destroy = "nvrtcDestroyProgram",
    .compile = "nvrtcCompileProgram",
    .log_size = "nvrtcGetProgramLogSize",
    .log = "nvrtcGetProgramLog",
    .code_size = "nvrtcGetCUBINSize",
    .code = "nvrtcGetCUBIN",
    .add_kernel = "nvrtcAddNameExpression",
    .kernel_symbol = "nvrtcGetLoweredName",
    .ptx_size = "nvrtcGetPTXSize",
    .ptx = "nvrtcGetPTX",
    .spellings = nvrtc_spellings,
    .no_cache_option = "--no-cache",
    .no_cache_since = {12, 9},
};

// cudaDataType and cublasComputeType_t.
inline constexpr std::array<cuda_hip::TypedGemmSpec, 1> typed_gemms{{{
    .marker = "cublasGemmEx",
    .single = "cublasGemmEx",
    .batched = "cublasGemmStridedBatchedEx",
    .algorithm = -1,  // CUBLAS_GEMM_DEFAULT
    .stored_as = {.float16 = 2, .bfloat16 = 14, .float32 = 0, .float64 = 1},
    // CUBLAS_COMPUTE_32F, _32F_PEDANTIC, _32F_FAST_TF32 and _64F.
    .summed_as = {.of_16_bits = 68, .float32 = 69, .tf32 = 77, .float64 = 70},
}}};

inline constexpr cuda_hip::LibrarySpecs libraries{{
    {
        .name = "cuBLAS",
        .create = "cublasCreate_v2",
        .destroy = "cublasDestroy_v2",
        .set_stream = "cublasSetStream_v2",
        .modes = {"cublasSetPointerMode_v2", "cublasSetMathMode", "cublasSetAtomicsMode"},
        .error_text = "cublasGetStatusName",
        .out_of_memory = 3,
        .version_by_property = "cublasGetProperty",
        .gemm = "cublasSgemm_v2",
        .as_stored = 0,
        .transposed = 1,
        .typed_gemms = typed_gemms,
        // NVIDIA_TF32_OVERRIDE=1 turns the default mode into TF32. cuBLAS reads it only once, so
        // its present value proves nothing, and the mode is always set. That costs no speed on an
        // H100.
        .gemm_modes =
            {
                .set = "cublasSetMathMode",
                .of_16_bits = 16,  // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
                .float32 = 2,      // CUBLAS_PEDANTIC_MATH
            },
        .cannot_multiply = {8, 15},  // CUBLAS_STATUS_ARCH_MISMATCH and _NOT_SUPPORTED
    },
    {
        .name = "cuSPARSE",
        .create = "cusparseCreate",
        .destroy = "cusparseDestroy",
        .set_stream = "cusparseSetStream",
        .modes = {"cusparseSetPointerMode"},
        .error_text = "cusparseGetErrorName",
        .out_of_memory = 2,
        .version_by_property = "cusparseGetProperty",
    },
    {
        .name = "cuDNN",
        .create = "cudnnCreate",
        .destroy = "cudnnDestroy",
        .set_stream = "cudnnSetStream",
        .error_text = "cudnnGetErrorString",
        .out_of_memory = 4004,
        .version_by_property = "cudnnGetProperty",
    },
    {
        .name = "cuRAND",
        .create = "curandCreateGenerator",
        .destroy = "curandDestroyGenerator",
        .set_stream = "curandSetStream",
        .out_of_memory = 102,
        .version_by_property = "curandGetProperty",
        .set_seed = "curandSetPseudoRandomGeneratorSeed",
        .set_offset = "curandSetGeneratorOffset",
        .generator_type = 161,  // CURAND_RNG_PSEUDO_PHILOX4_32_10
    },
}};

}  // namespace plugpu::cuda
