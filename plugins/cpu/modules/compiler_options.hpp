#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "modules/target.hpp"

namespace plugpu::cpu {

// The options of g++ and clang++ for kernels. `given` has NVRTC's spellings. Those that only a GPU
// has use for are dropped, and what NVRTC does not know is passed on.
std::vector<std::string> compiler_options(const Target& target, std::span<const char* const> given);

// Those that not every compiler takes. `object` is one that it has made.
void add_compilers_own_options(std::vector<std::string>& options, std::string_view object);

}  // namespace plugpu::cpu
