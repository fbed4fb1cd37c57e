#pragma once

#include <plugpu/abi/ext/module.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cuda_hip/compilers.hpp"
#include "cuda_hip/devices.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"
#include "cuda_hip/image_check.hpp"
#include "cuda_hip/image_symbols.hpp"
#include "cuda_hip/per_device.hpp"
#include "cuda_hip/scopes.hpp"

namespace plugpu::cuda_hip {

template <Adapter V>
class Modules {
 public:
  static void* module_load(std::int32_t device, const void* image, std::uint64_t size) {
    auto loaded = std::make_unique<Loaded>();
    loaded->image = {static_cast<const char*>(image), size};
    check_image(loaded->image);
    return load(device, std::move(loaded), image);
  }

  static void* module_compile(std::int32_t device, const plugpu_compile_arguments& arguments) {
    const std::string target = V::compiler_target(device);
    return load_compiled(device, Compilers<V>::compiler_for(target).compile(arguments, target));
  }

  static void* load_built_in(std::int32_t device, kernels::Set set) {
    if constexpr (V::built_in_is_source) {
      const std::string target = V::compiler_target(device);
      return load_compiled(
          device, Compilers<V>::compiler_for(target).compile_built_in(V::built_in(set), target));
    } else {
      return load(device, std::make_unique<Loaded>(), V::built_in(set));
    }
  }

  static void module_unload(std::int32_t device, void* module) {
    const std::unique_ptr<Loaded> loaded(static_cast<Loaded*>(module));
    owners_[device].forget(loaded->module);
    const OnDeviceBesideCaptures<V> scope(device);
    check<V>(V::calls.module_unload(loaded->module));
  }

  static void* module_find_kernel(std::int32_t device, void* module, const char* name) {
    const ForkAndExitDelay delay(ForkAndExitDelay::Work::on_gpu);
    const OnDeviceBesideCaptures<V> scope(device);
    typename V::Kernel kernel = nullptr;
    const auto result = V::calls.module_kernel(&kernel, static_cast<Loaded*>(module)->module, name);
    if (!succeeded_unless<V>(code::not_found, result)) {
      throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                       "the module has no kernel \"" + std::string(name) +
                           "\". Declare it extern \"C\", or give its mangled name",
                       result);
    }
    V::make_ready(device, kernel);
    owners_[device].add(kernel, static_cast<Loaded*>(module)->module);
    return kernel;
  }

  static std::int32_t module_rate_target(std::int32_t device, const char* target) {
    return V::is_target(target) ? V::rate_target(target, V::compiler_target(device)) : 0;
  }

  static void module_list_symbols(std::int32_t device, void* module, std::int32_t kind,
                                  void (*each)(void*, const char*), void* user) {
    const Loaded& loaded = *static_cast<Loaded*>(module);
    std::vector<std::string> names;
    if (auto symbols = read_symbols(loaded.image)) {
      names = std::move(kind == PLUGPU_SYMBOL_KERNEL ? symbols->kernels : symbols->variables);
    } else if (kind == PLUGPU_SYMBOL_KERNEL) {
      const OnDeviceBesideCaptures<V> scope(device);
      names = V::list_kernels(loaded.module);
    } else {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "the driver does not list a module's variables");
    }
    for (const std::string& name : names) {
      each(user, name.c_str());
    }
  }

  static void module_find_variable(std::int32_t device, void* module, const char* symbol,
                                   void** address, std::uint64_t* size) {
    const ForkAndExitDelay delay(ForkAndExitDelay::Work::on_gpu);
    const OnDeviceBesideCaptures<V> scope(device);
    typename V::Address found{};
    const auto result =
        V::calls.module_variable(&found, size, static_cast<Loaded*>(module)->module, symbol);
    if (!succeeded_unless<V>(code::not_found, result)) {
      throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                       "the module has no variable with the symbol \"" + std::string(symbol) + '"',
                       result);
    }
    *address = std::bit_cast<void*>(found);
  }

  static plugpu_kernel_info module_kernel_info(std::int32_t device, void* kernel) {
    if (V::calls.kernel_attribute == nullptr) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "the runtime does not describe kernels");
    }
    const OnDevice<V> scope(device);
    const auto ask = [kernel](auto which) {
      int value = 0;
      check<V>(V::calls.kernel_attribute(&value, which, Native{kernel}));
      return static_cast<std::uint32_t>(value);
    };
    auto info = sdk::make_record<plugpu_kernel_info>();
    info.max_threads_per_block = ask(V::kernel_attributes.threads_per_block);
    info.registers = ask(V::kernel_attributes.registers);
    info.local_memory = ask(V::kernel_attributes.local_memory);
    info.static_shared_memory = ask(V::kernel_attributes.shared_memory);
    const auto all = static_cast<std::uint32_t>(attribute<V>(device, V::attributes.shared_memory));
    info.max_dynamic_shared_memory = all - std::min(all, info.static_shared_memory);
    info.native = kernel;
    info.native_module = owners_[device].of(kernel);
    return info;
  }

  static std::uint32_t module_occupancy(std::int32_t device, void* kernel, std::uint32_t threads,
                                        std::uint32_t shared_memory) {
    const OnDevice<V> scope(device);
    int blocks = 0;
    check<V>(V::calls.occupancy(&blocks, Native{kernel}, static_cast<int>(threads), shared_memory));
    return static_cast<std::uint32_t>(blocks);
  }

  static std::uint64_t module_parameter_size(std::int32_t device, void* kernel,
                                             std::uint32_t index) {
    const OnDevice<V> scope(device);
    return V::parameter_size(Native{kernel}, index);
  }

  static void module_launch(std::int32_t device, plugpu_native_stream stream, void* kernel,
                            const plugpu_launch_shape& shape, void** arguments) {
    const OnStream<V> scope(device, stream);
    check<V>(V::calls.launch(Native{kernel}, shape.grid_x, shape.grid_y, shape.grid_z,
                             shape.block_x, shape.block_y, shape.block_z, shape.shared_memory,
                             Native{stream}, arguments, nullptr));
  }

 private:
  struct Loaded {
    typename V::Module module = nullptr;
    std::string_view image;
    std::string code;  // What we compiled: a runtime may read it until the module is unloaded.
  };

  // The module of each kernel, which HIP does not tell.
  class Owners {
   public:
    void add(void* kernel, void* module) {
      const std::lock_guard guard(mutex_);
      modules_[kernel] = module;
    }
    void* of(void* kernel) {
      const std::lock_guard guard(mutex_);
      return modules_.at(kernel);
    }
    void forget(void* module) {
      const std::lock_guard guard(mutex_);
      std::erase_if(modules_, [module](const auto& entry) { return entry.second == module; });
    }

   private:
    std::mutex mutex_;
    std::map<void*, void*> modules_;
  };

  static void* load(std::int32_t device, std::unique_ptr<Loaded> loaded, const void* image) {
    const ForkAndExitDelay delay(ForkAndExitDelay::Work::on_gpu);
    const OnDeviceBesideCaptures<V> scope(device);
    const auto result = V::calls.module_load(&loaded->module, image);
    if (result == code::invalid_value) {
      fail<V>(result, PLUGPU_BAD_DATA);
    }
    check<V>(result);
    return loaded.release();
  }

  static void* load_compiled(std::int32_t device, std::string&& code) {
    auto loaded = std::make_unique<Loaded>();
    loaded->code = std::move(code);
    loaded->image = loaded->code;
    const void* image = loaded->code.c_str();
    return load(device, std::move(loaded), image);
  }

  static inline constinit PerDevice<V, Owners> owners_;
};

}  // namespace plugpu::cuda_hip
