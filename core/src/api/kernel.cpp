#include "api/objects.hpp"
#include "memory/launch.hpp"

using namespace plugpu::core;

namespace {

template <typename T>
std::span<const T> array_argument(const T* first, size_t count, const char* name) {
  return {count != 0 ? &required(first, name) : nullptr, count};
}

}  // namespace

plugpu_status plugpu_module_load(plugpu_device device, const void* image, size_t size,
                                 plugpu_module* module) {
  return entry(__func__, [&] {
    plugpu_module& result = required(module, "module");
    const auto made = std::make_shared<Module>(from_handle(device));
    if (size == 0) {
      fail(PLUGPU_BAD_DATA, "the binary is empty");
    }
    made->load(array_argument(static_cast<const std::byte*>(image), size, "image"));
    result = ModuleTable::insert(made);
  });
}

plugpu_status plugpu_module_compile(plugpu_device device, const char* source,
                                    const char* const* options, size_t option_count,
                                    plugpu_module* module) {
  return entry(__func__, [&] {
    plugpu_module& result = required(module, "module");
    const auto all_options = array_argument(options, option_count, "options");
    for (const char* option : all_options) {
      required(option, "options[i]");
    }
    const auto made = std::make_shared<Module>(from_handle(device));
    made->compile(&required(source, "source"), all_options);
    result = ModuleTable::insert(made);
  });
}

plugpu_status plugpu_module_destroy(plugpu_module module) {
  return release_entry(__func__, module,
                       [](plugpu_module one) { ModuleTable::take(one)->end_kernel_handles(); });
}

plugpu_status plugpu_module_kernel(plugpu_module module, const char* name, plugpu_kernel* kernel) {
  return entry(__func__, [&] {
    Module& record = *ModuleTable::at(module);
    running(*record.device.backend);
    required(kernel, "kernel") = record.kernel(&required(name, "name"));
  });
}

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
    const Kernel& record = *KernelTable::at(kernel);
    running(*record.module->device.backend);
    launch(record, read_record(shape, "shape"),
           array_argument(arguments, argument_count, "arguments"));
  });
}
