#pragma once

#include <plugpu/abi/ext/compiler.h>
#include <plugpu/abi/ext/diagnosis.h>
#include <plugpu/abi/ext/module.h>

#include <cstdint>

#include "modules/target.hpp"

namespace plugpu::cpu {

// The entries of the compiler and module extensions, as <plugpu/sdk/table.hpp> names them.
class Modules {
 public:
  static plugpu_compiler_info compiler_identify(const char* target);
  static void compiler_build(const char* target, const plugpu_compile_arguments& arguments);

  void* module_load(std::int32_t device, const void* image, std::uint64_t size) const;
  static void module_unload(std::int32_t device, void* module) noexcept;
  std::int32_t module_rate_target(std::int32_t device, const char* target) const;

  static void module_list_symbols(std::int32_t device, void* module, std::int32_t kind,
                                  void (*each)(void*, const char*), void* user);
  static void* module_find_kernel(std::int32_t device, void* module, const char* symbol);
  static void module_find_variable(std::int32_t device, void* module, const char* symbol,
                                   void** address, std::uint64_t* size);

  static std::uint64_t module_parameter_size(std::int32_t device, void* kernel,
                                             std::uint32_t index) noexcept;
  static plugpu_kernel_info module_kernel_info(std::int32_t device, void* kernel) noexcept;
  static std::uint32_t module_occupancy(std::int32_t device, void* kernel, std::uint32_t threads,
                                        std::uint32_t shared_memory) noexcept;

  static void module_launch(std::int32_t device, plugpu_native_stream stream, void* kernel,
                            const plugpu_launch_shape& shape, void** arguments);
  static void module_launch_described(std::int32_t device, plugpu_native_stream stream,
                                      void* kernel, const plugpu_launch_shape& shape,
                                      const plugpu_kernel_argument* arguments, std::uint32_t count);
  static void module_report_failure(std::int32_t device, const plugpu_native_stream* stream);

 protected:
  // Reads the warp's width, and fills in what `info` says of kernels.
  void start_modules(plugpu_device_info& info);

  static void report_compiler(void (*report)(void*, const plugpu_finding*), void* user);

 private:
  Target target_;
};

}  // namespace plugpu::cpu
