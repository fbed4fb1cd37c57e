// A driver should refuse an argument of the wrong size. PoCL knows only the sizes of the built-in
// types, and takes anything for a typedef or a struct. So we ask its compiler for those.
#pragma once

#include <plugpu/abi/ext/module.h>

#include <cstddef>
#include <map>
#include <string>

#include "device.hpp"

namespace plugpu::opencl {

// In bytes, by the name that type_of_parameter() gives.
using TypeSizes = std::map<std::string, std::size_t>;

// Empty if the driver does not tell.
std::string type_of_parameter(cl_kernel kernel, cl_uint index);

// Those of the parameters that the driver does not check. If there are any, this compiles `source`,
// which `program` was made of, once more.
TypeSizes measure_unchecked_types(Device& device, cl_program program,
                                  const plugpu_compile_arguments& source);

}  // namespace plugpu::opencl
