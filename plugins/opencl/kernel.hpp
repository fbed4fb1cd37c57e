// A kernel of the program's, launched as CUDA would: with pointers, a grid and dynamic memory.
#pragma once

#include <plugpu/abi/types.h>

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exit_delay.hpp"
#include "stream.hpp"
#include "type_sizes.hpp"

namespace plugpu::opencl {

class Kernel {
 public:
  Kernel(Device& device, cl_program program, std::string name, const TypeSizes& sizes);

  [[nodiscard]] plugpu_kernel_info info() const;

  void launch(Stream& stream, const plugpu_launch_shape& shape,
              std::span<const plugpu_kernel_argument> arguments);

 private:
  // A driver need not describe the parameters of a binary.
  enum class Parameter { value, memory, local, unknown };

  [[nodiscard]] Parameter describe(cl_uint index) const;
  [[nodiscard]] std::optional<cl_uint> local_parameter(const plugpu_launch_shape& shape,
                                                       std::size_t argument_count) const;
  void check_shape(const plugpu_launch_shape& shape) const;
  void set_value(cl_uint index, std::size_t size, const void* value);
  BufferRef set_memory(cl_uint index, const plugpu_kernel_argument& argument);
  [[noreturn]] void refuse_argument(cl_uint index, const std::string& reason) const;

  Device& device_;
  cl_program program_;
  std::string name_;
  KernelRef kernel_;
  std::vector<Parameter> parameters_;
  std::vector<std::size_t> sizes_;  // Of each parameter, or 0 where that is left to the driver.
  std::size_t static_local_memory_;
  std::mutex mutex_;  // A cl_kernel holds the arguments of one launch at a time.
  LaunchWatch launches_;
};

}  // namespace plugpu::opencl
