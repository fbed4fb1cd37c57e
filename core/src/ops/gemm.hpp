#pragma once

#include "backend/records.hpp"

namespace plugpu::core {

// As plugpu_gemm and plugpu_gemm_f32.
void gemm(Device& device, plugpu_matrix_product product);
void gemm(Device& device, const plugpu_gemm_arguments& arguments);

}  // namespace plugpu::core
