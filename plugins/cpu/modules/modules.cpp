#include "modules/modules.hpp"

#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/record.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "modules/build.hpp"
#include "modules/launch.hpp"
#include "modules/loaded_module.hpp"
#include "modules/system_compiler.hpp"
#include "settings.hpp"
#include "streams.hpp"
#include "submit.hpp"

namespace plugpu::cpu {
namespace {

const LoadedModule& module_of(void* module) noexcept {
  return *static_cast<const LoadedModule*>(module);
}

const LoadedKernel& kernel_of(void* kernel) noexcept {
  return *static_cast<const LoadedKernel*>(kernel);
}

template <typename Symbols>
const auto& find_symbol(const Symbols& symbols, const char* noun, const char* symbol) {
  const auto found = symbols.find(symbol);
  if (found == symbols.end()) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                     std::string("the module has no ") + noun + " named " + symbol);
  }
  return found->second;
}

std::uint32_t chosen_warp_size() {
  const std::string text(trimmed(sdk::setting("cpu_warp_size").value_or("")));
  if (!text.empty() && text != "32" && text != "64") {
    throw sdk::Error(
        PLUGPU_INIT_FAILED,
        "PLUGPU_CPU_WARP_SIZE (the setting cpu_warp_size) must be 32 or 64, not \"" + text + '"');
  }
  return text == "64" ? 64 : 32;
}

}  // namespace

// The limits of a launch are NVIDIA's, so that a shape which works here works there.
void Modules::start_modules(plugpu_device_info& info) {
  target_ = Target::best_here(chosen_warp_size());
  sdk::write_text(info.languages, "cuda");
  sdk::write_text(info.binaries, "plugpu-cpu");
  sdk::write_text(info.target, target_.name());
  info.warp_size = target_.warp_size;
  info.max_threads_per_block = most_block_threads;
  info.max_threads_per_multiprocessor = most_block_threads;
  info.max_block_x = most_block_threads;
  info.max_block_y = most_block_threads;
  info.max_block_z = 64;
  info.max_grid_x = INT32_MAX;
  info.max_grid_y = UINT16_MAX;
  info.max_grid_z = UINT16_MAX;
  info.max_shared_memory_per_block = PLUGPU_CPU_SHARED_MEMORY;
}

void Modules::report_compiler(void (*report)(void*, const plugpu_finding*), void* user) {
  auto finding = sdk::make_record<plugpu_finding>();
  finding.kind = PLUGPU_FINDING_LIBRARY;
  finding.name = "C++ compiler";
  std::string text;
  try {
    text = SystemCompiler().path();
    finding.value = text.c_str();
  } catch (const sdk::Error& absent) {
    text = absent.what();
    finding.detail = text.c_str();
  }
  report(user, &finding);
}

plugpu_compiler_info Modules::compiler_identify(const char* target) {
  return identify_compiler(target);
}

void Modules::compiler_build(const char* target, const plugpu_compile_arguments& arguments) {
  build_image(target, arguments);
}

void* Modules::module_load(std::int32_t /*device*/, const void* image, std::uint64_t size) const {
  return new LoadedModule(decode_image({static_cast<const char*>(image), size}), target_);
}

void Modules::module_unload(std::int32_t /*device*/, void* module) noexcept {
  delete &module_of(module);
}

std::int32_t Modules::module_rate_target(std::int32_t /*device*/, const char* target) const {
  const std::optional<Target> named = Target::named(target);
  return named ? named->rating_on(target_) : 0;
}

void Modules::module_list_symbols(std::int32_t /*device*/, void* module, std::int32_t kind,
                                  void (*each)(void*, const char*), void* user) {
  const auto list = [&](const auto& symbols) {
    for (const auto& [symbol, value] : symbols) {
      each(user, symbol.data());  // It views a C string.
    }
  };
  if (kind == PLUGPU_SYMBOL_KERNEL) {
    list(module_of(module).kernels());
  } else if (kind == PLUGPU_SYMBOL_VARIABLE) {
    list(module_of(module).variables());
  } else {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "unknown kind of symbol: " + std::to_string(kind));
  }
}

void* Modules::module_find_kernel(std::int32_t /*device*/, void* module, const char* symbol) {
  return const_cast<LoadedKernel*>(&find_symbol(module_of(module).kernels(), "kernel", symbol));
}

void Modules::module_find_variable(std::int32_t /*device*/, void* module, const char* symbol,
                                   void** address, std::uint64_t* size) {
  const auto memory = find_symbol(module_of(module).variables(), "variable", symbol);
  *address = memory.data();
  *size = memory.size();
}

std::uint64_t Modules::module_parameter_size(std::int32_t /*device*/, void* kernel,
                                             std::uint32_t index) noexcept {
  const auto sizes = kernel_of(kernel).parameter_sizes;
  return index < sizes.size() ? sizes[index] : 0;
}

plugpu_kernel_info Modules::module_kernel_info(std::int32_t /*device*/, void* kernel) noexcept {
  const LoadedKernel& loaded = kernel_of(kernel);
  auto info = sdk::make_record<plugpu_kernel_info>();
  info.max_threads_per_block = loaded.entry->max_threads;
  info.static_shared_memory = loaded.entry->static_shared_memory;
  info.max_dynamic_shared_memory = loaded.max_dynamic_shared_memory();
  info.native = const_cast<plugpu_cpu_kernel*>(loaded.entry);
  info.native_module = loaded.module->handle();
  return info;
}

// A core runs one block at a time.
std::uint32_t Modules::module_occupancy(std::int32_t /*device*/, void* kernel,
                                        std::uint32_t threads,
                                        std::uint32_t shared_memory) noexcept {
  const bool fits = threads <= kernel_of(kernel).entry->max_threads &&
                    shared_memory <= kernel_of(kernel).max_dynamic_shared_memory();
  return fits ? 1 : 0;
}

void Modules::module_launch(std::int32_t device, plugpu_native_stream stream, void* kernel,
                            const plugpu_launch_shape& shape, void** arguments) {
  const auto launch = std::make_shared<const Launch>(kernel_of(kernel), shape, arguments);
  submit(device, stream, [launch] {
    // With no memory for its message there is no way to tell of a failure.
    static_cast<void>(sdk::guarded(nullptr, [&] {
      if (std::optional<std::string> failure = launch->run()) {
        keep_failure(Stream::running_here(), std::move(*failure));
      }
    }));
  });
}

void Modules::module_launch_described(std::int32_t device, plugpu_native_stream stream,
                                      void* kernel, const plugpu_launch_shape& shape,
                                      const plugpu_kernel_argument* arguments,
                                      std::uint32_t count) {
  const std::span given(arguments, count);
  if (!std::ranges::equal(given, kernel_of(kernel).parameter_sizes, {},
                          &plugpu_kernel_argument::size)) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                     "the arguments differ from the kernel's parameters in number or size");
  }
  std::vector<void*> values(count);
  std::ranges::transform(given, values.begin(),
                         [](const auto& argument) { return const_cast<void*>(argument.value); });
  module_launch(device, stream, kernel, shape, values.data());
}

void Modules::module_report_failure(std::int32_t device, const plugpu_native_stream* stream) {
  const Stream* covered = stream != nullptr ? &stream_of(device, *stream) : nullptr;
  if (const std::optional<std::string> failure = take_failure(device, covered)) {
    throw sdk::Error(PLUGPU_VENDOR_ERROR, *failure);
  }
}

}  // namespace plugpu::cpu
