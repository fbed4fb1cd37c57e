// Copies and fills, which are commands of OpenCL's own.
#pragma once

#include <plugpu/abi/ext/strided_copy.h>
#include <plugpu/abi/plugin.h>

#include <cstddef>
#include <span>

#include "stream.hpp"

namespace plugpu::opencl {

void copy_bytes(Stream& stream, const plugpu_copy_arguments& copy);
void copy_rows(Stream& stream, const plugpu_strided_copy_arguments& copy);
void fill_memory(Stream& stream, void* memory, std::size_t count,
                 std::span<const std::byte> pattern);

}  // namespace plugpu::opencl
