#pragma once

#include <cstddef>

#include "sampling.hpp"

namespace plugpu::bench {

// y += a * x on all cores.
Loop openmp_axpy(float* y, float a, const float* x, std::size_t count);

}  // namespace plugpu::bench
