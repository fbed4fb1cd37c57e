#pragma once

#include <span>
#include <string>
#include <vector>

#include "modules/target.hpp"

namespace plugpu::cpu {

// The options of g++ and clang++ for kernels. `given` has NVRTC's spellings. Those that only a GPU
// has use for are dropped, and what NVRTC does not know is passed on.
std::vector<std::string> compiler_options(const Target& target, std::span<const char* const> given);

}  // namespace plugpu::cpu
