#pragma once

#include <string>

#include "backend/records.hpp"
#include "ops/bundle_format.hpp"
#include "ops/gather.hpp"

// Calling a plugin's compiler.
namespace plugpu::core {

struct Compiled {
  std::string code;
  std::string symbols;  // Of the listed kernels, encoded.
  std::string log;
  void* module = nullptr;  // In place of `code`, from a plugin that loads as it compiles.
};

// Through the compiler extension, which the backend has. It need not be running.
Compiled compile_for_target(const Backend& backend, const std::string& target,
                            const KernelSource& source);

// Through the kernel cache, where the plugin has the compiler extension.
Compiled compile_for_device(const Device& device, const Gathered& gathered);

// Whether the device compiles source in `language`, such as "cuda".
bool compiles_language(const Device& device, std::string_view language);

}  // namespace plugpu::core
