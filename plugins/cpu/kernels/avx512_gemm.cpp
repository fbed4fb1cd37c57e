#include <immintrin.h>

#include "gemm_path.hpp"

namespace plugpu::cpu {
namespace {

struct Avx512Tile {
  using Floats = float __attribute__((vector_size(64)));
  using Doubles = double __attribute__((vector_size(64)));
  using Words = std::int32_t __attribute__((vector_size(64)));
  using HalfWords = std::int16_t __attribute__((vector_size(32)));

  static constexpr std::uint64_t tile_rows = 12;
  static constexpr std::uint64_t tile_vectors = 2;

  static Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
  static Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
};

}  // namespace

constinit const GemmPath avx512_gemm = make_gemm_path<Avx512Tile>();

}  // namespace plugpu::cpu
