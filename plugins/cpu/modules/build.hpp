#pragma once

#include <plugpu/abi/ext/compiler.h>

#include <string_view>

namespace plugpu::cpu {

// The entries of the compiler extension.
plugpu_compiler_info identify_compiler(std::string_view target);
void build_image(std::string_view target, const plugpu_compile_arguments& arguments);

}  // namespace plugpu::cpu
