#include "peers/openmp.hpp"

namespace plugpu::bench {

#ifdef _OPENMP

namespace {

void axpy_in_parallel(float* y, float a, const float* x, std::size_t count) {
#pragma omp parallel for firstprivate(y, a, x)
  for (std::size_t i = 0; i < count; ++i) {
    y[i] += a * x[i];
  }
}

}  // namespace

Loop openmp_axpy(float* y, float a, const float* x, std::size_t count) {
  return loop_of([=] { axpy_in_parallel(y, a, x, count); });
}

#else

Loop openmp_axpy(float* /*y*/, float /*a*/, const float* /*x*/, std::size_t /*count*/) {
  return [](std::uint64_t /*count*/) -> double { throw Unavailable("the compiler has no OpenMP"); };
}

#endif

}  // namespace plugpu::bench
