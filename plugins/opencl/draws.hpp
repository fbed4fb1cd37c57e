#pragma once

#include <plugpu/abi/ext/random.h>

#include "stream.hpp"

namespace plugpu::opencl {

// PLUGPU_UNSUPPORTED if the device might not give the exact bits: the core then draws on the host.
void draw_values(Stream& stream, const plugpu_draw& draw, void* memory);

}  // namespace plugpu::opencl
