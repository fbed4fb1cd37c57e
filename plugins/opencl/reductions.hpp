#pragma once

#include <plugpu/abi/types.h>

#include <cstdint>

#include "stream.hpp"

namespace plugpu::opencl {

// As <plugpu/abi/ext/reduce.h> describes it.
struct SumOfSquares {
  plugpu_type type;
  const void* a;
  const void* b;  // May be null.
  std::uint64_t count;
  double scale;
};

// PLUGPU_UNSUPPORTED on a device that has no doubles, or loses subnormal floats.
double sum_squares(Stream& stream, const SumOfSquares& request);

}  // namespace plugpu::opencl
