#pragma once

#include "runtime/stream.hpp"

namespace plugpu::core {

// Stands in for a plugin: downloads the matrices, multiplies them, and uploads the results, all
// before it returns. The product has been checked, and no stride between rows is 0.
void gemm_on_host(Stream& stream, const plugpu_matrix_product& batch);

}  // namespace plugpu::core
