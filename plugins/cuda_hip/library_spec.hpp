#pragma once

// The two vendors' compilers and math libraries have calls with the same parameters and different
// names. An adapter lists the names in these records, so the libraries' headers are not needed.

#include <array>
#include <span>
#include <string_view>

namespace plugpu::cuda_hip {

// An option that means the same on every backend, and the words that one compiler has for it.
struct OptionSpelling {
  std::string_view common;
  std::array<const char*, 2> own{};
};

// Every call is required, but those for PTX.
struct CompilerSpec {
  const char* name;
  const char* architecture_option;
  bool survives_unknown_architecture;  // If not, a program may not choose the architecture.
  const char* version;
  const char* error_text;
  const char* create;
  const char* destroy;
  const char* compile;
  const char* log_size;
  const char* log;
  const char* code_size;
  const char* code;
  const char* add_kernel;
  const char* kernel_symbol;
  const char* ptx_size = nullptr;
  const char* ptx = nullptr;

  std::span<const OptionSpelling> spellings;
  const char* standing_option = nullptr;
  // It writes the source and its headers to a temporary folder, and its messages name those files.
  bool compiles_from_files = false;

  // Turns off the compiler's own cache on disk, from this version on.
  const char* no_cache_option = nullptr;
  std::array<int, 2> no_cache_since{};
};

// The calls that multiply any types, and their numbers for those, in some versions of a BLAS.
struct TypedGemmSpec {
  const char* marker;  // A symbol that tells those versions from older ones.
  const char* single;
  const char* batched;
  int algorithm;
  struct {
    int float16;
    int bfloat16;
    int float32;
    int float64;
  } stored_as;
  struct {
    int of_16_bits;
    int float32;
    int tf32;
    int float64;
  } summed_as;
};

// The mode of a handle for each kind of product, where 0 is the default.
struct GemmModes {
  const char* set = nullptr;
  int of_16_bits = 0;  // No partial sum is rounded to 16 bits.
  int float32 = 0;     // No environment variable lowers the precision.
  int tf32 = 0;
};

// `create`, `destroy` and `set_stream` are required, and so are `gemm` and the calls for seeds.
struct LibrarySpec {
  const char* name = nullptr;
  const char* create = nullptr;
  const char* destroy = nullptr;
  const char* set_stream = nullptr;
  // Each takes a handle and a mode, of which 0 is the default: scalars in host memory, no TF32, no
  // atomics.
  std::array<const char*, 3> modes{};
  const char* error_text = nullptr;
  int out_of_memory = 0;

  // At most one of these. Without any, the version is read from the file's name.
  const char* version_by_property = nullptr;  // (0, 1 or 2, int*)
  const char* version_by_parts = nullptr;     // (size_t*, size_t*, size_t*)

  const char* gemm = nullptr;
  int as_stored = 0;
  int transposed = 0;
  std::span<const TypedGemmSpec> typed_gemms{};  // The first whose marker is there applies.
  GemmModes gemm_modes{};
  std::array<int, 2> cannot_multiply{};  // The results that mean: not these types, on this GPU.

  const char* set_seed = nullptr;
  const char* set_offset = nullptr;
  int generator_type = 0;
};

// Indexed by plugpu_library.
using LibrarySpecs = std::array<LibrarySpec, 4>;

}  // namespace plugpu::cuda_hip
