#include "paths.hpp"

#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>

namespace plugpu::cpu {

const Path portable_path = {"portable", sdk::draw_on_host, sdk::sum_squares};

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
