#pragma once

#include <vector>

#include "facts.hpp"

namespace plugpu::opencl {

// Starts OpenCL, and lists the usable devices of every platform in the loader's order. If there is
// none it fails, and says why.
std::vector<Facts> discover_devices();

}  // namespace plugpu::opencl
