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

// hipDataType and hipblasComputeType_t. rocBLAS refuses the pedantic and the TF32 compute types.
constexpr cuda_hip::TypedGemmSpec with_hip_types(const char* marker, const char* single,
                                                 const char* batched) {
  return {
      .marker = marker,
      .single = single,
      .batched = batched,
      .algorithm = 160,  // HIPBLAS_GEMM_DEFAULT
      .stored_as = {.float16 = 2, .bfloat16 = 14, .float32 = 0, .float64 = 1},
      .summed_as = {.of_16_bits = 2, .float32 = 2, .tf32 = 2, .float64 = 7},
  };
}

// hipblasGemmEx takes hipblasDatatype_t until ROCm 6, which adds the newer types under names that
// end in _v2. ROCm 7 gives those the plain names. A copy is known by its symbols, since one that
// comes with PyTorch has no version in its file's name.
inline constexpr std::array<cuda_hip::TypedGemmSpec, 3> typed_gemms{{
    with_hip_types("hipblasGemmEx_v2", "hipblasGemmEx_v2", "hipblasGemmStridedBatchedEx_v2"),
    with_hip_types("hipblasGemmExWithFlags", "hipblasGemmEx", "hipblasGemmStridedBatchedEx"),
    {
        .marker = "hipblasGemmEx",
        .single = "hipblasGemmEx",
        .batched = "hipblasGemmStridedBatchedEx",
        .algorithm = 160,
        .stored_as = {.float16 = 150, .bfloat16 = 168, .float32 = 151, .float64 = 152},
        .summed_as = {.of_16_bits = 151, .float32 = 151, .tf32 = 151, .float64 = 152},
    },
}};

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
        .typed_gemms = typed_gemms,
        // HIPBLAS_XF32_XDL_MATH, from ROCm 6.1. A GPU without such instructions ignores it.
        .gemm_modes = {.set = "hipblasSetMathMode", .tf32 = 1},
        .cannot_multiply = {7, 8},  // HIPBLAS_STATUS_NOT_SUPPORTED and _ARCH_MISMATCH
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
