// Copies, which are commands of OpenCL's own.
#pragma once

#include <plugpu/abi/ext/strided_copy.h>
#include <plugpu/abi/plugin.h>

#include "stream.hpp"

namespace plugpu::opencl {

void copy_bytes(Stream& stream, const plugpu_copy_arguments& copy);
void copy_rows(Stream& stream, const plugpu_strided_copy_arguments& copy);

}  // namespace plugpu::opencl
