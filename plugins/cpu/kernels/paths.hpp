#pragma once

// The inner loops, once for each instruction set.

#include <plugpu/abi/ext/random.h>

#include <cstdint>

namespace plugpu::cpu {

// A path draws whole groups of this many values.
inline constexpr std::uint64_t draw_group_length = 64;

// The caller sets the default floating-point environment.
struct Path {
  const char* name;

  // The offset is a multiple of 4, and the count a multiple of `draw_group_length`.
  void (*draw_groups)(const plugpu_draw& request, void* memory) noexcept;

  // At most sdk::reduce::chunk_length values.
  double (*sum_chunk)(const float* a, const float* b_or_null, std::uint64_t count) noexcept;
};

extern const Path portable_path;
#ifdef __x86_64__
extern const Path avx2_path;
extern const Path avx512_path;
#endif

// Whether this processor, and the operating system, can run it.
bool is_supported(const Path& path) noexcept;

const Path& fastest_path() noexcept;

}  // namespace plugpu::cpu
