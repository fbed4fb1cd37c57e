#pragma once

#include <plugpu/abi/ext/module.h>

#include <cstddef>
#include <string>
#include <vector>

#include "cuda_hip/library_lifetime.hpp"
#include "cuda_hip/library_spec.hpp"
#include "cuda_hip/symbol_list.hpp"

namespace plugpu::cuda_hip {

// NVRTC or hiprtc.
class Compiler {
 public:
  // `include_folders` hold the toolkit's headers. Throws PLUGPU_UNSUPPORTED if the library lacks a
  // call.
  Compiler(const CompilerSpec& spec, const sdk::SharedLibrary& library,
           std::vector<std::string> include_folders = {});

  // Code for `target`, such as "sm_90", "compute_80" or "gfx90a".
  std::string compile(const plugpu_compile_arguments& arguments, const std::string& target) const;

  // Through the kernel cache, with the compiler's log going to ours. `source` reads no file.
  std::string compile_built_in(const char* source, const std::string& target) const;

  // Differs between any two builds of the compiler.
  const std::string& identity() const { return identity_; }
  const std::string& path() const { return path_; }
  const std::string& version() const { return version_; }

 private:
  struct Calls : SymbolList {
    Calls(const CompilerSpec& names, const sdk::SharedLibrary& library)
        : SymbolList(library), spec(names) {}

    CompilerSpec spec;
    int (*version)(int*, int*) = required(spec.version);
    const char* (*error_text)(int) = required(spec.error_text);
    int (*create)(void**, const char*, const char*, int, const char**,
                  const char**) = required(spec.create);
    int (*destroy)(void**) = required(spec.destroy);
    int (*compile)(void*, int, const char**) = required(spec.compile);
    int (*log_size)(void*, std::size_t*) = required(spec.log_size);
    int (*log)(void*, char*) = required(spec.log);
    int (*code_size)(void*, std::size_t*) = required(spec.code_size);
    int (*code)(void*, char*) = required(spec.code);
    int (*add_kernel)(void*, const char*) = required(spec.add_kernel);
    int (*kernel_symbol)(void*, const char*, const char**) = required(spec.kernel_symbol);
    int (*ptx_size)(void*, std::size_t*) = optional(spec.ptx_size);
    int (*ptx)(void*, char*) = optional(spec.ptx);
  };

  struct Outcome {
    int result = 0;
    std::string log;
    std::string code;
    std::vector<std::string> symbols;  // Of the listed kernels. Empty where one is not known.
  };

  std::vector<std::string> options_for(const plugpu_compile_arguments& arguments,
                                       const std::string& target) const;
  void* create_program(const plugpu_compile_arguments& arguments) const;
  Outcome call_library(const plugpu_compile_arguments& arguments, const std::string& target) const;
  void check(int result) const;

  Calls calls_;
  std::string path_;
  std::vector<std::string> include_folders_;
  LibraryLifetime lifetime_;
  std::string version_;
  bool has_own_cache_ = false;
  std::string identity_;
};

}  // namespace plugpu::cuda_hip
