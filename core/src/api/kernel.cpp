#include "api/objects.hpp"
#include "ops/launch.hpp"

using namespace plugpu::core;

namespace {

inline const Kernel& kernel_argument(plugpu_kernel handle) {
  const Kernel& kernel = *KernelTable::at(handle);
  running(*kernel.module->device.backend);
  return kernel;
}

}  // namespace

plugpu_status plugpu_kernel_device(plugpu_kernel kernel, plugpu_device* device) {
  return host_entry(__func__, [&] {
    required(device, "device") = to_handle(KernelTable::at(kernel)->module->device);
  });
}

plugpu_status plugpu_device_launch_shape(plugpu_device device, uint64_t count,
                                         plugpu_launch_shape* shape) {
  return entry(__func__,
               [&] { write_record(shape, launch_shape_for(from_handle(device), count), "shape"); });
}

plugpu_status plugpu_kernel_launch(plugpu_kernel kernel, const plugpu_launch_shape* shape,
                                   const plugpu_kernel_argument* arguments, size_t argument_count) {
  return entry(__func__, [&] {
    launch(kernel_argument(kernel), read_record(shape, "shape"),
           array_argument(arguments, argument_count, "arguments"));
  });
}

plugpu_status plugpu_kernel_get_info(plugpu_kernel kernel, plugpu_kernel_info* info) {
  return entry(__func__, [&] { write_record(info, kernel_info(kernel_argument(kernel)), "info"); });
}

plugpu_status plugpu_kernel_occupancy(plugpu_kernel kernel, uint32_t threads,
                                      uint32_t shared_memory, uint32_t* blocks) {
  return entry(__func__, [&] {
    required(blocks, "blocks") = occupancy(kernel_argument(kernel), threads, shared_memory);
  });
}
