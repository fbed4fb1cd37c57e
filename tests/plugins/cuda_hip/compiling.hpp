#pragma once

#include <string>
#include <vector>

#include "cuda_hip/compiler.hpp"

namespace plugpu::test {

// One source for both vendors.
inline constexpr const char* portable_source = R"(
  extern "C" __global__ void scale(float* values, unsigned long long count) {
    if constexpr (FACTOR != 1) {
      const size_t index = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
      if (index < count) values[index] *= FACTOR;
    }
  })";

// Stands in for the core, so that a plugin's own code can run inside a test.
void serve_as_host();

struct Compiled {
  plugpu_status status = PLUGPU_OK;
  std::string code;
  std::string log;
};

Compiled compile_with(const cuda_hip::Compiler& compiler, const std::string& target,
                      const std::string& source, const std::vector<const char*>& options = {});

// What either vendor's compiler must do, for two targets that it knows.
void check_caches_built_in_code(const cuda_hip::Compiler& compiler, const std::string& target,
                                const std::string& other_target);
void check_lists_symbols(const cuda_hip::Compiler& compiler, const std::string& target);
void check_reports_errors(const cuda_hip::Compiler& compiler, const std::string& target);

}  // namespace plugpu::test
