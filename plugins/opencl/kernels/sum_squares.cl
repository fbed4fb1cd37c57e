// One of TYPE_FLOAT64, TYPE_FLOAT32, TYPE_FLOAT16 and TYPE_BFLOAT16 is defined.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#if defined(TYPE_FLOAT64)
typedef double Stored;
#define LOAD(values, index) (values)[index]
#elif defined(TYPE_FLOAT32)
typedef float Stored;
#define LOAD(values, index) (values)[index]
#elif defined(TYPE_FLOAT16)
#define Stored half
#define LOAD(values, index) vload_half(index, values)
#else
typedef ushort Stored;
#define LOAD(values, index) as_float((uint)(values)[index] << 16)
#endif

// Group g sums `share` terms, from term g * share on. The order of the additions depends on the
// count alone. The values are scaled `before` the subtraction and `after` it.
__kernel void plugpu_sum_squares(__global const Stored* a, ulong first_a, __global const Stored* b,
                                 ulong first_b, int has_b, ulong count, ulong share, double before,
                                 double after, __global double* sums) {
  __local double partial[LARGEST_GROUP];
  const uint lane = get_local_id(0);
  const ulong start = get_group_id(0) * share;
  const ulong end = min(start + share, count);

  double sum = 0;
  for (ulong index = start + lane; index < end; index += get_local_size(0)) {
    const double other = has_b ? LOAD(b, first_b + index) : 0;
    const double term = (LOAD(a, first_a + index) * before - other * before) * after;
    sum += term * term;
  }
  partial[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (lane == 0) {
    for (uint other = 1; other < get_local_size(0); ++other) {
      sum += partial[other];
    }
    sums[get_group_id(0)] = sum;
  }
}
