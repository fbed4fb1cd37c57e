#include "peers/openmp.hpp"

#ifdef _OPENMP
#include <algorithm>
#include <limits>
#endif

namespace plugpu::bench {

#ifdef _OPENMP

namespace {

void axpy_in_parallel(int threads, float* y, float a, const float* x, std::size_t count) {
#pragma omp parallel for num_threads(threads) firstprivate(y, a, x)
  for (std::size_t i = 0; i < count; ++i) {
    y[i] += a * x[i];
  }
}

// Counted, since clang has no <omp.h> unless its own OpenMP is installed.
int team_size() {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  return threads;
}

}  // namespace

Loop openmp_axpy(float* y, float a, const float* x, std::size_t count) {
  constexpr int quarters = 4;
  constexpr std::uint64_t trial_calls = 16;
  const int whole_team = team_size();
  Loop fastest;
  double least = std::numeric_limits<double>::infinity();
  // A team spins at its barrier, so it loses whole time slices if even one of its cores is busy.
  for (int share = quarters; share > 0; --share) {
    const int threads = std::max(whole_team * share / quarters, 1);
    const Loop loop = loop_of([=] { axpy_in_parallel(threads, y, a, x, count); });
    loop(trial_calls);
    if (const double seconds = loop(trial_calls); seconds < least) {
      least = seconds;
      fastest = loop;
    }
  }
  return fastest;
}

#else

Loop openmp_axpy(float* /*y*/, float /*a*/, const float* /*x*/, std::size_t /*count*/) {
  return [](std::uint64_t /*count*/) -> double { throw Unavailable("the compiler has no OpenMP"); };
}

#endif

}  // namespace plugpu::bench
