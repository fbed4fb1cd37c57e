#pragma once

#include <string>
#include <vector>

#include "ops/kernel_source.hpp"

// Note [Late macros]
// NVRTC and hiprtc read a header of their own before the source, which -DT=float would break, as it
// would the prelude. So such options become lines at the top of the source, and are undone while
// the prelude is read. A name that is written as only macros are, such as TILE_SIZE, NDEBUG or
// __CUDA_NO_HALF_OPERATORS__, clashes with nothing and may be meant for those headers. It stays an
// option.
namespace plugpu::core {

struct LateMacros {
  explicit LateMacros(const KernelSource& source);

  // The text of <plugpu/kernel.cuh>, kept from seeing these macros.
  [[nodiscard]] std::string hidden_from(const std::string& prelude) const;

  std::vector<std::string> other_options;
  std::string definitions;  // They go before the source's text.

 private:
  std::string hiding_;
  std::string restoring_;
};

}  // namespace plugpu::core
