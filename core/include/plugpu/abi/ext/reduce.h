/* Reductions. Without this the core copies to the host and reduces there. */
#ifndef PLUGPU_ABI_EXT_REDUCE_H
#define PLUGPU_ABI_EXT_REDUCE_H

#include <plugpu/abi/types.h>

#define PLUGPU_EXT_REDUCE "plugpu.reduce/1"

typedef struct plugpu_ext_reduce {
  uint32_t struct_size;
  uint32_t reserved;

  /* The sum of (a[i] - b[i])^2, or of a[i]^2 if `b` is null, after the earlier work of `stream`.
   * Blocks until `sum` is set. Both arrays are device memory, aligned to one value. No float
   * overflows or underflows on the way, NaN is carried through, and the same values on the same
   * device give the same bits. Since 1.1 it may answer PLUGPU_UNSUPPORTED, as a device without
   * doubles does, and the core falls back. */
  plugpu_status (*sum_squares_f32)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                                   const float* a, const float* b, uint64_t count, double* sum,
                                   plugpu_error* error);

  /* Optional, since 1.1. The same for FLOAT64, FLOAT16 and BFLOAT16, worked out in double. Answer
   * PLUGPU_UNSUPPORTED to a type that you lack.
   *
   * The squares of doubles can overflow or underflow. The core then asks again, with a `scale`
   * other than 1: a power of two by which each difference is multiplied. Apply one below 1 before
   * the subtraction, and one above 1 after it. */
  plugpu_status (*sum_squares)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                               plugpu_type type, const void* a, const void* b, uint64_t count,
                               double scale, double* sum, plugpu_error* error);
} plugpu_ext_reduce;

#endif
