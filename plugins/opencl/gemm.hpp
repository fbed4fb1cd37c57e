#pragma once

#include <plugpu/abi/types.h>

#include "stream.hpp"

namespace plugpu::opencl {

// Takes float32 and float64. CLBlast's float16 product also sums in float16, so it is not used.
void multiply_matrices(Stream& stream, const plugpu_matrix_product& product);

}  // namespace plugpu::opencl
