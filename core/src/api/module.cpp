#include "ops/module.hpp"

#include <algorithm>

#include "api/objects.hpp"
#include "base/sized.hpp"
#include "ops/bundle.hpp"

using namespace plugpu::core;

namespace {

std::vector<std::string> texts_argument(const char* const* texts, size_t count, const char* name) {
  std::vector<std::string> result;
  for (const char* text : array_argument(texts, count, name)) {
    result.emplace_back(&required(text, fmt::format("{}[{}]", name, result.size()).c_str()));
  }
  return result;
}

KernelSource source_argument(const plugpu_kernel_source* record) {
  const plugpu_kernel_source given = read_record(record, "source");
  KernelSource source{
      .name = given.name != nullptr && *given.name != '\0' ? given.name : "kernel.cu",
      .text = &required(given.text, "source"),
      .options = texts_argument(given.options, given.option_count, "options"),
      .headers = {},
      .kernels = texts_argument(given.kernels, given.kernel_count, "kernels")};
  for (const plugpu_source_header& header :
       array_argument(given.headers, given.header_count, "headers")) {
    if (!source.headers
             .emplace(&required(header.name, "a header's name"),
                      &required(header.text, "a header's text"))
             .second) {
      fail(PLUGPU_INVALID_ARGUMENT, "two headers are named {}", header.name);
    }
  }
  // hiprtc reads past the end of an empty name, and fails on one that comes twice.
  std::ranges::sort(source.kernels);
  source.kernels.erase(std::unique(source.kernels.begin(), source.kernels.end()),
                       source.kernels.end());
  if (!source.kernels.empty() && source.kernels.front().empty()) {
    fail(PLUGPU_INVALID_ARGUMENT, "a kernel to instantiate has an empty name");
  }
  return source;
}

void compile_module(plugpu_device device, const plugpu_kernel_source* source,
                    plugpu_module* module) {
  plugpu_module& result = required(module, "module");
  const KernelSource checked = source_argument(source);
  const auto made = std::make_shared<Module>(from_handle(device));
  made->compile(checked);
  result = ModuleTable::insert(made);
}

Module& module_argument(plugpu_module handle) {
  Module& module = *ModuleTable::at(handle);
  running(*module.device.backend);
  return module;
}

// The record that a program reads, and what that points to.
struct OwnedBundle : plugpu_bundle {
  explicit OwnedBundle(BuiltBundle from)
      : plugpu_bundle(make_record<plugpu_bundle>()), built(std::move(from)) {
    for (const std::string& file : built.files) {
      paths.push_back(file.c_str());
    }
    bytes = built.bytes.data();
    size = built.bytes.size();
    messages = built.messages.c_str();
    files = paths.data();
    file_count = paths.size();
  }

  BuiltBundle built;
  std::vector<const char*> paths;
};

}  // namespace

plugpu_status plugpu_module_load(plugpu_device device, const void* image, size_t size,
                                 plugpu_module* module) {
  return entry(__func__, [&] {
    plugpu_module& result = required(module, "module");
    const auto made = std::make_shared<Module>(from_handle(device));
    made->load({array_argument(static_cast<const char*>(image), size, "image").data(), size});
    result = ModuleTable::insert(made);
  });
}

plugpu_status plugpu_module_compile(plugpu_device device, const char* source,
                                    const char* const* options, size_t option_count,
                                    plugpu_module* module) {
  auto record = make_record<plugpu_kernel_source>();
  record.text = source;
  record.options = options;
  record.option_count = option_count;
  return entry(__func__, [&] { compile_module(device, &record, module); });
}

plugpu_status plugpu_module_compile_source(plugpu_device device, const plugpu_kernel_source* source,
                                           plugpu_module* module) {
  return entry(__func__, [&] { compile_module(device, source, module); });
}

plugpu_status plugpu_module_destroy(plugpu_module module) {
  return release_entry(__func__, module,
                       [](plugpu_module one) { ModuleTable::take(one)->end_handles(); });
}

plugpu_status plugpu_module_kernel(plugpu_module module, const char* name, plugpu_kernel* kernel) {
  return entry(__func__, [&] {
    required(kernel, "kernel") = module_argument(module).kernel(&required(name, "name"));
  });
}

plugpu_status plugpu_module_variable(plugpu_module module, const char* name, void** memory,
                                     size_t* size) {
  return entry(__func__, [&] {
    required(memory, "memory");
    const Module::Variable& variable = module_argument(module).variable(&required(name, "name"));
    required(size, "size") = variable.size;
    *memory = variable.address;
  });
}

plugpu_status plugpu_module_device(plugpu_module module, plugpu_device* device) {
  return host_entry(
      __func__, [&] { required(device, "device") = to_handle(ModuleTable::at(module)->device); });
}

plugpu_status plugpu_bundle_build(const plugpu_kernel_source* source, const char* const* targets,
                                  size_t target_count, const plugpu_bundle** bundle) {
  return entry(__func__, [&] {
    const plugpu_bundle*& result = required(bundle, "bundle");
    result = new OwnedBundle(
        build_bundle(source_argument(source), texts_argument(targets, target_count, "targets")));
  });
}

void plugpu_bundle_destroy(const plugpu_bundle* bundle) {
  delete static_cast<const OwnedBundle*>(bundle);
}
