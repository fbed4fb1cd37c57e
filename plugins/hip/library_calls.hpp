#pragma once

#include "cuda_hip/library_spec.hpp"

namespace plugpu::hip {

inline constexpr auto hiprtc_spellings = std::to_array<cuda_hip::OptionSpelling>({
    // Not -ffast-math, under which INFINITY and NAN are undefined.
    {"--use_fast_math", {"-fgpu-flush-denormals-to-zero", "-fapprox-func"}},
    {"--fmad=false", {"-ffp-contract=off"}},
    {"--fmad=true"},
    {"--ftz=true", {"-fgpu-flush-denormals-to-zero"}},
    {"--ftz=false"},
    {"-G", {"-g"}},
    {"--device-debug", {"-g"}},
    {"-lineinfo", {"-gline-tables-only"}},
    {"--generate-line-info", {"-gline-tables-only"}},
    {"--disable-warnings", {"-w"}},
});

inline constexpr cuda_hip::CompilerSpec hiprtc{
    .name = "hiprtc",
    .architecture_option = "--offload-arch=",
    .survives_unknown_architecture = false,
    .version = "hiprtcVersion",
    .error_text = "hiprtcGetErrorString",
    .create = "hiprtcCreateProgram",
    .destroy = "hiprtcDestroyProgram",
    .compile = "hiprtcCompileProgram",
    .log_size = "hiprtcGetProgramLogSize",
    .log = "hiprtcGetProgramLog",
    .code_size = "hiprtcGetCodeSize",
    .code = "hiprtcGetCode",
    .add_kernel = "hiprtcAddNameExpression",
    .kernel_symbol = "hiprtcGetLoweredName",
    .spellings = hiprtc_spellings,
    // It has <hip/hip_fp16.h> built in, and ROCm 5 would define all of that again.
    .standing_option = "-DHIP_INCLUDE_HIP_HIP_FP16_H=",
    .compiles_from_files = true,
};

inline constexpr cuda_hip::LibrarySpecs libraries{{
    {
        .name = "hipBLAS",
        .create = "hipblasCreate",
        .destroy = "hipblasDestroy",
        .set_stream = "hipblasSetStream",
        .modes = {"hipblasSetPointerMode", "hipblasSetMathMode", "hipblasSetAtomicsMode"},
        .error_text = "hipblasStatusToString",
        .out_of_memory = 2,
        .gemm = "hipblasSgemm",
        .as_stored = 111,
        .transposed = 112,
    },
    {
        .name = "hipSPARSE",
        .create = "hipsparseCreate",
        .destroy = "hipsparseDestroy",
        .set_stream = "hipsparseSetStream",
        .modes = {"hipsparseSetPointerMode"},
        .error_text = "hipsparseGetErrorName",
        .out_of_memory = 2,
    },
    {
        .name = "MIOpen",
        .create = "miopenCreate",
        .destroy = "miopenDestroy",
        .set_stream = "miopenSetStream",
        .error_text = "miopenGetErrorString",
        .out_of_memory = 4,
        .version_by_parts = "miopenGetVersion",
    },
    {
        .name = "hipRAND",
        .create = "hiprandCreateGenerator",
        .destroy = "hiprandDestroyGenerator",
        .set_stream = "hiprandSetStream",
        .out_of_memory = 102,
        .set_seed = "hiprandSetPseudoRandomGeneratorSeed",
        .set_offset = "hiprandSetGeneratorOffset",
        .generator_type = 405,  // HIPRAND_RNG_PSEUDO_PHILOX4_32_10
    },
}};

}  // namespace plugpu::hip
