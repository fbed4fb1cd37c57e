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
        // NVIDIA_TF32_OVERRIDE=1 turns the default mode into TF32. cuBLAS reads it only once, so
        // its present value proves nothing, and the mode is always set. That costs no speed on an
        // H100.
        .set_gemm_mode = "cublasSetMathMode",
        .gemm_mode = 2,  // CUBLAS_PEDANTIC_MATH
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
