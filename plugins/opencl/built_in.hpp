// One of the plugin's own kernels, under kernels/.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>

#include "exit_delay.hpp"
#include "stream.hpp"

namespace plugpu::opencl {

// Each variant is a program of its own, so that a first use compiles no more than it needs.
class BuiltIn {
 public:
  // `macros` is a few #define lines. If the driver cannot build it, this logs why and is false.
  BuiltIn(Device& device, const char* name, const char* text, const std::string& macros);

  explicit operator bool() const noexcept { return static_cast<bool>(kernel_); }

  // Null if there is none.
  [[nodiscard]] cl_kernel native() const noexcept { return kernel_.get(); }

  // A power of two, and the same for every launch: a driver may compile anew for each.
  [[nodiscard]] std::size_t group_size() const noexcept { return group_size_; }

  template <typename... Arguments>
  void launch(Stream& stream, std::size_t groups, const Arguments&... arguments) {
    const std::size_t threads = groups * group_size_;
    const DriverWork work;
    const std::lock_guard lock(mutex_);
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is a pointer.
    (check(cl.SetKernelArg(kernel_.get(), index++, sizeof arguments, &arguments), "clSetKernelArg"),
     ...);
    stream.enqueue("clEnqueueNDRangeKernel", cl.EnqueueNDRangeKernel, kernel_.get(), 1U, nullptr,
                   &threads, &group_size_);
    launches_.note(stream);
  }

 private:
  KernelRef kernel_;
  std::size_t group_size_ = 0;
  std::mutex mutex_;
  LaunchWatch launches_;
};

}  // namespace plugpu::opencl
