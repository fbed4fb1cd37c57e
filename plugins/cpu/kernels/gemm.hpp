#pragma once

#include <plugpu/abi/host.h>

#include "paths.hpp"

namespace plugpu::cpu {

// Runs to completion, on the caller and for a large product on the core's threads too, in at most
// `count_cores()` tasks.
//
// Note [Why not a BLAS library]
// OpenBLAS starts threads as it loads, which keep the floating-point flags that they were born
// with. It raises SIGINT if one cannot start, and retries for ever if its buffers cannot be mapped.
// Its only remedies are settings of the whole process, which the program may rely on for itself.
void gemm(const plugpu_host& host, const Path& path, const plugpu_matrix_product& request,
          std::uint32_t (*count_cores)()) noexcept;

}  // namespace plugpu::cpu
