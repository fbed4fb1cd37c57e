#pragma once

#include <plugpu/abi/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "modules/block_runner.hpp"
#include "modules/loaded_module.hpp"

namespace plugpu::cpu {

// A kernel with its shape and a copy of its arguments.
class Launch {
 public:
  // Throws PLUGPU_INVALID_ARGUMENT. `arguments` holds the address of each value.
  Launch(const LoadedKernel& kernel, const plugpu_launch_shape& shape,
         const void* const* arguments);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // Runs all the blocks, on the caller and the core's workers, and gives the reason if it failed.
  // It may be called again, and on several threads at once.
  [[nodiscard]] std::optional<std::string> run() const;

 private:
  class Pass;

  const LoadedKernel& kernel_;
  std::uint32_t shared_memory_;
  std::vector<std::byte> values_;
  std::vector<const void*> addresses_;
  BlockRunner::Work work_;
};

}  // namespace plugpu::cpu
