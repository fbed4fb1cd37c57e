// hiprtc declares these names before any source, with meanings that are not CUDA's. Each becomes
// `plugpu_hip_` and the name, which the prelude then defines as it does for the CPU. That prefix
// shows in the compiler's messages and in the symbols of templates.
#ifndef PLUGPU_KERNEL_HIP_NAMES_CUH
#define PLUGPU_KERNEL_HIP_NAMES_CUH

// See hip_execution.cuh.
#define threadIdx plugpu_hip_threadIdx
#define blockIdx plugpu_hip_blockIdx
#define blockDim plugpu_hip_blockDim
#define gridDim plugpu_hip_gridDim

// They are `long long`, where nvcc and the host have `long`.
#define int64_t plugpu_hip_int64_t
#define uint64_t plugpu_hip_uint64_t

// Some return unsigned numbers, approximate, may be fused, or keep what CUDA's clamp.
#define __popc plugpu_hip___popc
#define __popcll plugpu_hip___popcll
#define __ffs plugpu_hip___ffs
#define __ffsll plugpu_hip___ffsll
#define __saturatef plugpu_hip___saturatef
#define __fadd_rn plugpu_hip___fadd_rn
#define __fsub_rn plugpu_hip___fsub_rn
#define __fmul_rn plugpu_hip___fmul_rn
#define __dadd_rn plugpu_hip___dadd_rn
#define __dsub_rn plugpu_hip___dsub_rn
#define __dmul_rn plugpu_hip___dmul_rn
#define __fsqrt_rn plugpu_hip___fsqrt_rn
#define __float2int_rn plugpu_hip___float2int_rn
#define __float2int_rz plugpu_hip___float2int_rz
#define __float2int_rd plugpu_hip___float2int_rd
#define __float2int_ru plugpu_hip___float2int_ru
#define __float2uint_rn plugpu_hip___float2uint_rn
#define __float2uint_rz plugpu_hip___float2uint_rz
#define __float2uint_rd plugpu_hip___float2uint_rd
#define __float2uint_ru plugpu_hip___float2uint_ru
#define __float2ll_rn plugpu_hip___float2ll_rn
#define __float2ll_rz plugpu_hip___float2ll_rz
#define __float2ll_rd plugpu_hip___float2ll_rd
#define __float2ll_ru plugpu_hip___float2ll_ru
#define __float2ull_rn plugpu_hip___float2ull_rn
#define __float2ull_rz plugpu_hip___float2ull_rz
#define __float2ull_rd plugpu_hip___float2ull_rd
#define __float2ull_ru plugpu_hip___float2ull_ru
#define __double2int_rn plugpu_hip___double2int_rn
#define __double2int_rz plugpu_hip___double2int_rz
#define __double2int_rd plugpu_hip___double2int_rd
#define __double2int_ru plugpu_hip___double2int_ru
#define __double2uint_rn plugpu_hip___double2uint_rn
#define __double2uint_rz plugpu_hip___double2uint_rz
#define __double2uint_rd plugpu_hip___double2uint_rd
#define __double2uint_ru plugpu_hip___double2uint_ru
#define __double2ll_rn plugpu_hip___double2ll_rn
#define __double2ll_rz plugpu_hip___double2ll_rz
#define __double2ll_rd plugpu_hip___double2ll_rd
#define __double2ll_ru plugpu_hip___double2ll_ru
#define __double2ull_rn plugpu_hip___double2ull_rn
#define __double2ull_rz plugpu_hip___double2ull_rz
#define __double2ull_rd plugpu_hip___double2ull_rd
#define __double2ull_ru plugpu_hip___double2ull_ru

// Of two different integer types they give a double.
#define min plugpu_hip_min
#define max plugpu_hip_max

// CUDA has fewer overloads, and sources define the others themselves.
#define atomicAdd plugpu_hip_atomicAdd
#define atomicSub plugpu_hip_atomicSub
#define atomicExch plugpu_hip_atomicExch
#define atomicMin plugpu_hip_atomicMin
#define atomicMax plugpu_hip_atomicMax
#define atomicAnd plugpu_hip_atomicAnd
#define atomicOr plugpu_hip_atomicOr
#define atomicXor plugpu_hip_atomicXor
#define atomicInc plugpu_hip_atomicInc
#define atomicDec plugpu_hip_atomicDec
#define atomicCAS plugpu_hip_atomicCAS

// Where they exist, they refuse a 32-bit mask.
#define __shfl plugpu_hip___shfl
#define __shfl_up plugpu_hip___shfl_up
#define __shfl_down plugpu_hip___shfl_down
#define __shfl_xor plugpu_hip___shfl_xor
#define __shfl_sync plugpu_hip___shfl_sync
#define __shfl_up_sync plugpu_hip___shfl_up_sync
#define __shfl_down_sync plugpu_hip___shfl_down_sync
#define __shfl_xor_sync plugpu_hip___shfl_xor_sync
#define __all plugpu_hip___all
#define __any plugpu_hip___any
#define __ballot plugpu_hip___ballot
#define __all_sync plugpu_hip___all_sync
#define __any_sync plugpu_hip___any_sync
#define __ballot_sync plugpu_hip___ballot_sync
#define __activemask plugpu_hip___activemask
#define __syncwarp plugpu_hip___syncwarp

// In ROCm 5 the `x` of a `half2` is an integer with its bits.
#define __half plugpu_hip___half
#define __half2 plugpu_hip___half2
#define half plugpu_hip_half
#define half2 plugpu_hip_half2
#define __float2half plugpu_hip___float2half
#define __float2half_rn plugpu_hip___float2half_rn
#define __float2half_rz plugpu_hip___float2half_rz
#define __float2half_rd plugpu_hip___float2half_rd
#define __float2half_ru plugpu_hip___float2half_ru
#define __double2half plugpu_hip___double2half
#define __int2half_rn plugpu_hip___int2half_rn
#define __uint2half_rn plugpu_hip___uint2half_rn
#define __short_as_half plugpu_hip___short_as_half
#define __ushort_as_half plugpu_hip___ushort_as_half
#define __half2float plugpu_hip___half2float
#define __float2half2_rn plugpu_hip___float2half2_rn
#define __floats2half2_rn plugpu_hip___floats2half2_rn
#define __half2half2 plugpu_hip___half2half2
#define __halves2half2 plugpu_hip___halves2half2
#define make_half2 plugpu_hip_make_half2

// They have operators, which clash with a source's own, and `{1}` sets every element.
#define char1 plugpu_hip_char1
#define char2 plugpu_hip_char2
#define char3 plugpu_hip_char3
#define char4 plugpu_hip_char4
#define uchar1 plugpu_hip_uchar1
#define uchar2 plugpu_hip_uchar2
#define uchar3 plugpu_hip_uchar3
#define uchar4 plugpu_hip_uchar4
#define short1 plugpu_hip_short1
#define short2 plugpu_hip_short2
#define short3 plugpu_hip_short3
#define short4 plugpu_hip_short4
#define ushort1 plugpu_hip_ushort1
#define ushort2 plugpu_hip_ushort2
#define ushort3 plugpu_hip_ushort3
#define ushort4 plugpu_hip_ushort4
#define int1 plugpu_hip_int1
#define int2 plugpu_hip_int2
#define int3 plugpu_hip_int3
#define int4 plugpu_hip_int4
#define uint1 plugpu_hip_uint1
#define uint2 plugpu_hip_uint2
#define uint3 plugpu_hip_uint3
#define uint4 plugpu_hip_uint4
#define long1 plugpu_hip_long1
#define long2 plugpu_hip_long2
#define long3 plugpu_hip_long3
#define long4 plugpu_hip_long4
#define ulong1 plugpu_hip_ulong1
#define ulong2 plugpu_hip_ulong2
#define ulong3 plugpu_hip_ulong3
#define ulong4 plugpu_hip_ulong4
#define longlong1 plugpu_hip_longlong1
#define longlong2 plugpu_hip_longlong2
#define longlong3 plugpu_hip_longlong3
#define longlong4 plugpu_hip_longlong4
#define ulonglong1 plugpu_hip_ulonglong1
#define ulonglong2 plugpu_hip_ulonglong2
#define ulonglong3 plugpu_hip_ulonglong3
#define ulonglong4 plugpu_hip_ulonglong4
#define float1 plugpu_hip_float1
#define float2 plugpu_hip_float2
#define float3 plugpu_hip_float3
#define float4 plugpu_hip_float4
#define double1 plugpu_hip_double1
#define double2 plugpu_hip_double2
#define double3 plugpu_hip_double3
#define double4 plugpu_hip_double4
#define make_char1 plugpu_hip_make_char1
#define make_char2 plugpu_hip_make_char2
#define make_char3 plugpu_hip_make_char3
#define make_char4 plugpu_hip_make_char4
#define make_uchar1 plugpu_hip_make_uchar1
#define make_uchar2 plugpu_hip_make_uchar2
#define make_uchar3 plugpu_hip_make_uchar3
#define make_uchar4 plugpu_hip_make_uchar4
#define make_short1 plugpu_hip_make_short1
#define make_short2 plugpu_hip_make_short2
#define make_short3 plugpu_hip_make_short3
#define make_short4 plugpu_hip_make_short4
#define make_ushort1 plugpu_hip_make_ushort1
#define make_ushort2 plugpu_hip_make_ushort2
#define make_ushort3 plugpu_hip_make_ushort3
#define make_ushort4 plugpu_hip_make_ushort4
#define make_int1 plugpu_hip_make_int1
#define make_int2 plugpu_hip_make_int2
#define make_int3 plugpu_hip_make_int3
#define make_int4 plugpu_hip_make_int4
#define make_uint1 plugpu_hip_make_uint1
#define make_uint2 plugpu_hip_make_uint2
#define make_uint3 plugpu_hip_make_uint3
#define make_uint4 plugpu_hip_make_uint4
#define make_long1 plugpu_hip_make_long1
#define make_long2 plugpu_hip_make_long2
#define make_long3 plugpu_hip_make_long3
#define make_long4 plugpu_hip_make_long4
#define make_ulong1 plugpu_hip_make_ulong1
#define make_ulong2 plugpu_hip_make_ulong2
#define make_ulong3 plugpu_hip_make_ulong3
#define make_ulong4 plugpu_hip_make_ulong4
#define make_longlong1 plugpu_hip_make_longlong1
#define make_longlong2 plugpu_hip_make_longlong2
#define make_longlong3 plugpu_hip_make_longlong3
#define make_longlong4 plugpu_hip_make_longlong4
#define make_ulonglong1 plugpu_hip_make_ulonglong1
#define make_ulonglong2 plugpu_hip_make_ulonglong2
#define make_ulonglong3 plugpu_hip_make_ulonglong3
#define make_ulonglong4 plugpu_hip_make_ulonglong4
#define make_float1 plugpu_hip_make_float1
#define make_float2 plugpu_hip_make_float2
#define make_float3 plugpu_hip_make_float3
#define make_float4 plugpu_hip_make_float4
#define make_double1 plugpu_hip_make_double1
#define make_double2 plugpu_hip_make_double2
#define make_double3 plugpu_hip_make_double3
#define make_double4 plugpu_hip_make_double4

#endif
