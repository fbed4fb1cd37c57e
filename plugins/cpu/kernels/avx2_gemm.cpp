#include <immintrin.h>

#include "gemm_path.hpp"

namespace plugpu::cpu {
namespace {

struct Avx2Tile {
  using Floats = float __attribute__((vector_size(32)));
  using Doubles = double __attribute__((vector_size(32)));
  using Words = std::int32_t __attribute__((vector_size(32)));
  using HalfWords = std::int16_t __attribute__((vector_size(16)));

  static constexpr std::uint64_t tile_rows = 6;
  static constexpr std::uint64_t tile_vectors = 2;

  static Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
  static Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
};

}  // namespace

constinit const GemmPath avx2_gemm = make_gemm_path<Avx2Tile>();

}  // namespace plugpu::cpu
