#include "math_functions.hpp"

// In place. Each function has as many values as the one block has threads.
template <class T>
__global__ void math_functions(T* values) {
  T* value = values + threadIdx.x;
#define APPLY(name, low, high)                                   \
  static_assert(std::is_same_v<decltype(name(*value)), T>);      \
  static_assert(std::is_same_v<decltype(name##f(1.0F)), float>); \
  *value = name(*value);                                         \
  value += blockDim.x;
  STANDARD_FUNCTIONS(APPLY)
  CUDA_FUNCTIONS(APPLY)
#undef APPLY
}

__device__ inline bool is_near(double value, double expected) {
  return fabs(value - expected) <= 1e-5 * fabs(expected);
}

// For one thread.
extern "C" __global__ void math(int* outcomes) {
  const float two = hidden(2.0F);
  const float nan = hidden(NAN);
  static_assert(std::is_same_v<decltype(sqrt(2) + pow(two, 2.0)), double>);
  static_assert(std::is_same_v<decltype(pow(two, 2) + std::exp(two) + fmax(two, two)), float>);
  static_assert(std::is_same_v<decltype(abs(two) + std::abs(two) + fma(two, two, two)), float>);
  static_assert(std::is_same_v<decltype(abs(1L)), long>);
  EXPECT(sqrt(hidden(9)) == 3 && fmax(two, 3) == 3 && abs(-two - 0.5F) == 2.5F);
  EXPECT(is_near(pow(two, 3), 8) && is_near(powf(two, -0.5F), M_SQRT1_2));
  EXPECT(is_near(atan2(two, -two), 3 * M_PI_4) && is_near(hypot(two, 1.5F), 2.5));
  EXPECT(fmod(two + 5, two) == 1 && remainder(two + 5, two) == -1 && copysign(two, -0.0F) == -2);
  EXPECT(ldexp(two, 3) == 16 && lrintf(two + 0.5F) == 2 && lroundf(two + 0.5F) == 3);
  EXPECT(nextafterf(two, 3) == 2 + 0x1p-22F && ilogbf(two) == 1);

  int exponent = 0;
  float whole = 0;
  EXPECT(frexp(two + 1, &exponent) == 0.75F && exponent == 2);
  EXPECT(modf(two + 0.25F, &whole) == 0.25F && whole == 2);

  float sine = 0;
  float cosine = 0;
  sincos(two, &sine, &cosine);
  EXPECT(is_near(sine, 0.9092974268) && is_near(cosine, -0.4161468365));
  sincospi(two + 0.5F, &sine, &cosine);
  EXPECT(sine == 1 && cosine == 0);
  EXPECT(erfinv(two / 2) == INFINITY && isnan(erfinv(two)) && erfinv(two - 2) == 0);
  EXPECT(is_near(erfinv(two * 1e-20F), 1.772453851e-20));
  EXPECT(is_near(erfcinv(two * 5e-31F), 8.148616));
  EXPECT(is_near(__expf(two), 7.389056099) && is_near(__logf(two), M_LN2));
  EXPECT(is_near(__powf(two, 3), 8) && is_near(__sinf(two), 0.9092974268));

  EXPECT(isnan(nan) && !std::isfinite(nan) && isinf(1 / (two - 2)) && signbit(-(two - two)));
  EXPECT(__isnanf(nan) && !__isinff(nan) && __finitef(two) && __signbitf(-two));
  EXPECT(fmaxf(nan, two) == 2 && min(two, nan) == 2 && max(nan, 1.0) == 1);
  static_assert(std::is_same_v<decltype(min(1, 1U)), unsigned>);
  static_assert(std::is_same_v<decltype(max(size_t{1}, size_t{1})), size_t>);
  EXPECT(min(hidden(-1), 1U) == 1 && max(hidden(INT64_MAX - 1), 1) == INT64_MAX - 1);
  EXPECT(min(threadIdx.x, 1) == 0 && max(two, 3) == 3);
}
