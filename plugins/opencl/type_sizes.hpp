// A driver should refuse an argument of the wrong size. PoCL knows only the sizes of the built-in
// types, and takes anything for a typedef or a struct. So we ask its compiler for those.
#pragma once

#include <plugpu/abi/ext/module.h>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "device.hpp"

namespace plugpu::opencl {

// In bytes, by the name that type_of_parameter() gives.
using TypeSizes = std::map<std::string, std::size_t>;

// Empty if the driver does not tell.
std::string type_of_parameter(cl_kernel kernel, cl_uint index);

// A gauge is a kernel that never runs, and tells the size of a type. Being a part of the program,
// it is also in the program's binary.
bool is_gauge(std::string_view kernel_name);

// `program` itself, unless it has parameters that the driver does not check. Then `source`, which
// it was made of, is compiled once more with a gauge for each of their types.
ProgramRef with_gauges(Device& device, const ProgramRef& program,
                       const plugpu_compile_arguments& source);

// Logs a warning if the program has no gauge for a type that the driver does not check.
TypeSizes read_gauges(const Device& device, cl_program program);

}  // namespace plugpu::opencl
