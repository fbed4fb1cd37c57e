#include "paths.hpp"

#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>

#include "gemm_path.hpp"

namespace plugpu::cpu {
namespace {

// Vectors of 128 bits, which every 64-bit processor has.
struct PortableTile {
  using Floats = float __attribute__((vector_size(16)));
  using Doubles = double __attribute__((vector_size(16)));
  using Words = std::int32_t __attribute__((vector_size(16)));
  using HalfWords = std::int16_t __attribute__((vector_size(8)));

#ifdef __x86_64__
  // It has 16 registers, where the others have 32, and its baseline cannot fuse.
  static constexpr std::uint64_t tile_rows = 4;
  static constexpr std::uint64_t tile_vectors = 2;

  static Floats fma(Floats a, Floats b, Floats c) { return a * b + c; }
  static Doubles fma(Doubles a, Doubles b, Doubles c) { return a * b + c; }
#else
  static constexpr std::uint64_t tile_rows = 6;
  static constexpr std::uint64_t tile_vectors = 3;

  static Floats fma(Floats a, Floats b, Floats c) {
    return Floats{__builtin_fmaf(a[0], b[0], c[0]), __builtin_fmaf(a[1], b[1], c[1]),
                  __builtin_fmaf(a[2], b[2], c[2]), __builtin_fmaf(a[3], b[3], c[3])};
  }

  static Doubles fma(Doubles a, Doubles b, Doubles c) {
    return Doubles{__builtin_fma(a[0], b[0], c[0]), __builtin_fma(a[1], b[1], c[1])};
  }
#endif
};

constexpr GemmPath portable_gemm = make_gemm_path<PortableTile>();

}  // namespace

constinit const Path portable_path = {"portable", sdk::draw_on_host, sdk::sum_squares,
                                      portable_gemm};

#ifdef __x86_64__

bool is_supported(const Path& path) noexcept {
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (&path == &avx512_path) {
    return has_avx2 && __builtin_cpu_supports("avx512f");
  }
  return &path != &avx2_path || has_avx2;
}

const Path& fastest_path() noexcept {
  if (is_supported(avx512_path)) {
    return avx512_path;
  }
  return is_supported(avx2_path) ? avx2_path : portable_path;
}

#else

bool is_supported(const Path& /*path*/) noexcept {
  return true;
}

const Path& fastest_path() noexcept {
  return portable_path;
}

#endif

}  // namespace plugpu::cpu
