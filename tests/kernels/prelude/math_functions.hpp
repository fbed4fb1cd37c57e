#pragma once

// X(name, low, high): the functions that are compared with the host's over those arguments.
// clang-format off
#define STANDARD_FUNCTIONS(X) \
  X(acos, -1, 1) X(acosh, 1, 9) X(asin, -1, 1) X(asinh, -9, 9) X(atan, -9, 9) X(atanh, -1, 1) \
  X(cbrt, -9, 9) X(ceil, -9, 9) X(cos, -9, 9) X(cosh, -9, 9) X(erf, -3, 3) X(erfc, -3, 6) \
  X(exp, -9, 9) X(exp2, -9, 9) X(expm1, -1, 1) X(fabs, -9, 9) X(floor, -9, 9) X(lgamma, 3, 9) \
  X(log, 0, 9) X(log10, 0, 9) X(log1p, -1, 1) X(log2, 0, 9) X(rint, -9, 9) X(round, -9, 9) \
  X(sin, -9, 9) X(sinh, -9, 9) X(sqrt, 0, 9) X(tan, -9, 9) X(tanh, -9, 9) X(tgamma, 0, 9) \
  X(trunc, -9, 9)
#define CUDA_FUNCTIONS(X) \
  X(cospi, -9, 9) X(erfcinv, 0, 2) X(erfinv, -1, 1) X(exp10, -9, 9) X(normcdf, -3, 3) \
  X(normcdfinv, 0, 1) X(rcbrt, -9, 9) X(rsqrt, 0, 9) X(sinpi, -9, 9)
// clang-format on
