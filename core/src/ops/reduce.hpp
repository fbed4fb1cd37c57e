#pragma once

#include <cstddef>

#include "backend/records.hpp"

namespace plugpu::core {

// The terms values[i] - host_values[i], or values[i] if `host_values` is null.
struct Differences {
  plugpu_type type;
  const void* values;
  const void* host_values;
  std::size_t count;
};

// The root of the sum of their squares over `divisor`, or 0 if there are none. It waits for the
// current stream.
double root_of_squares(Device& device, const Differences& terms, std::size_t divisor);

}  // namespace plugpu::core
