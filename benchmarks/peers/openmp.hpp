#pragma once

#include <cstddef>

#include "sampling.hpp"

namespace plugpu::bench {

// y += a * x on all cores, or on fewer if that is faster.
Loop openmp_axpy(float* y, float a, const float* x, std::size_t count);

}  // namespace plugpu::bench
