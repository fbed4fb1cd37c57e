#pragma once

#include <list>
#include <mutex>
#include <utility>

#include "kernel.hpp"

namespace plugpu::opencl {

// A built program, and the kernels that were asked of it.
class Module {
 public:
  Module(Device& device, ProgramRef program)
      : device_(device),
        program_(std::move(program)),
        sizes_(read_gauges(device, program_.get())) {}

  [[nodiscard]] cl_program program() const noexcept { return program_.get(); }

  Kernel& make_kernel(const char* name) {
    const std::lock_guard lock(mutex_);
    return kernels_.emplace_back(device_, program_.get(), name, sizes_);
  }

 private:
  Device& device_;
  ProgramRef program_;
  TypeSizes sizes_;
  std::mutex mutex_;
  std::list<Kernel> kernels_;
};

}  // namespace plugpu::opencl
