// Builds OpenCL programs.
#pragma once

#include <plugpu/abi/ext/module.h>

#include <span>
#include <string>
#include <vector>

#include "device.hpp"

namespace plugpu::opencl {

// Hands over the compiler's log, after a failure too.
ProgramRef compile_program(Device& device, const plugpu_compile_arguments& arguments);

// From what CL_PROGRAM_BINARIES gave.
ProgramRef load_program(Device& device, std::span<const unsigned char> binary);

std::vector<std::string> kernel_names(cl_program program);

// Throws PLUGPU_COMPILE_FAILED if it lacks one.
void check_has_kernels(cl_program program, std::span<const char* const> listed);

}  // namespace plugpu::opencl
