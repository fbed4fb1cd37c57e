#pragma once

#include <cstddef>
#include <span>

#include "stream.hpp"

namespace plugpu::opencl {

void fill_memory(Stream& stream, void* memory, std::size_t count,
                 std::span<const std::byte> pattern);

}  // namespace plugpu::opencl
