#include "peers/openmp.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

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
  return [=](std::uint64_t calls) {
    const auto work = [=] { axpy_in_parallel(y, a, x, count); };
    work();  // Starts the threads.
    const double seconds = time_calls(calls, work);
    // They would spin on every core for milliseconds, which is while the other side is timed.
    omp_pause_resource_all(omp_pause_soft);
    return seconds;
  };
}

#else

Loop openmp_axpy(float* /*y*/, float /*a*/, const float* /*x*/, std::size_t /*count*/) {
  return [](std::uint64_t /*count*/) -> double { throw Unavailable("the compiler has no OpenMP"); };
}

#endif

}  // namespace plugpu::bench
