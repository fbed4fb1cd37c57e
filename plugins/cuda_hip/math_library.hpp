#pragma once

#include <plugpu/abi/types.h>

#include <array>
#include <cstddef>
#include <string>

#include "cuda_hip/gemm_call.hpp"
#include "cuda_hip/library_lifetime.hpp"
#include "cuda_hip/library_spec.hpp"
#include "cuda_hip/symbol_list.hpp"

namespace plugpu::cuda_hip {

// A BLAS, sparse, DNN or random-number library of either vendor. Calls act on the current device.
class MathLibrary {
 public:
  // Throws PLUGPU_UNSUPPORTED if the library lacks a call.
  MathLibrary(const LibrarySpec& spec, const sdk::SharedLibrary& library);

  const std::string& path() const { return path_; }
  plugpu_library_info info() const;

  void* create() const;
  void destroy(void* handle) const;
  void bind(void* handle, plugpu_native_stream stream) const;
  void restart(void* generator, std::uint64_t seed) const;
  void gemm(void* handle, const plugpu_gemm_arguments& product) const;
  void bind_and_gemm(void* handle, plugpu_native_stream stream,
                     const plugpu_matrix_product& batch) const;

 private:
  struct Calls : SymbolList {
    Calls(const LibrarySpec& names, const sdk::SharedLibrary& library)
        : SymbolList(library), spec(names) {}

    LibrarySpec spec;
    int (*create)(void**) = required(spec.create);
    int (*create_generator)(void**, int) = required(spec.create);
    int (*destroy)(void*) = required(spec.destroy);
    int (*set_stream)(void*, void*) = required(spec.set_stream);
    std::array<int (*)(void*, int), 3> set_mode{optional(spec.modes[0]), optional(spec.modes[1]),
                                                optional(spec.modes[2])};
    const char* (*error_text)(int) = optional(spec.error_text);
    int (*version_by_property)(int, int*) = optional(spec.version_by_property);
    int (*version_by_parts)(std::size_t*, std::size_t*,
                            std::size_t*) = optional(spec.version_by_parts);
    int (*gemm)(void*, int, int, int, int, int, const float*, const float*, int, const float*, int,
                const float*, float*, int) = required(spec.gemm);
    int (*set_gemm_mode)(void*, int) = optional(spec.gemm_modes.set);
    int (*set_seed)(void*, unsigned long long) = required(spec.set_seed);
    int (*set_offset)(void*, unsigned long long) = required(spec.set_offset);
  };

  std::array<int, 3> version() const;
  void set_stream_and_default_modes(void* handle, plugpu_native_stream stream) const;
  void set_gemm_mode(void* handle, int mode) const;
  void check(int result) const;

  Calls calls_;
  TypedGemm typed_gemm_;
  std::string path_;
  LibraryLifetime lifetime_;
};

}  // namespace plugpu::cuda_hip
