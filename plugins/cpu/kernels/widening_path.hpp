#pragma once

// Turns 16-bit numbers into floats, a vector at a time. The rule at the top of vector_path.hpp
// applies here too.
//
// `Isa` gives vectors of equally many `Floats`, signed 32-bit `Words` and 16-bit `HalfWords`.

#include <cstdint>
#include <cstring>

#include "paths.hpp"

namespace plugpu::cpu {

template <class Isa>
class WideningLoops {
 public:
  static void float16(const Widening& job) noexcept { widen<from_float16>(job); }
  static void bfloat16(const Widening& job) noexcept { widen<from_bfloat16>(job); }

 private:
  using Floats = typename Isa::Floats;
  using Words = typename Isa::Words;
  using HalfWords = typename Isa::HalfWords;

  static constexpr std::uint64_t lanes = sizeof(Floats) / sizeof(float);

  // These give a float's bits. The sign fills the upper half of their argument.
  static Words from_bfloat16(Words bits) { return bits * (1 << 16); }

  // As f32_from_f16, without its branches.
  static Words from_float16(Words bits) {
    constexpr std::int32_t least_normal = 0x400;
    constexpr std::int32_t infinity = 0x7C00;
    constexpr std::int32_t rebias = 112 << 23;
    const Words magnitude = bits & 0x7FFF;
    const Words normal = (magnitude << 13) + rebias + ((magnitude >= infinity) & rebias);
    const Floats subnormal = __builtin_convertvector(magnitude, Floats) * 0x1P-24F;
    return (bits & INT32_MIN) |
           (magnitude < least_normal ? __builtin_bit_cast(Words, subnormal) : normal);
  }

  template <Words (*Convert)(Words)>
  [[gnu::always_inline]] static void widen_vector(const std::int16_t* from, float* to,
                                                  std::uint64_t count) {
    HalfWords narrow{};
    std::memcpy(&narrow, from, count * sizeof(*from));
    const Words wide = Convert(__builtin_convertvector(narrow, Words));
    std::memcpy(to, &wide, count * sizeof(*to));
  }

  template <Words (*Convert)(Words)>
  static void widen(const Widening job) {
    for (std::uint64_t run = 0; run < job.runs; ++run) {
      const std::int16_t* from = static_cast<const std::int16_t*>(job.from) + run * job.stride;
      float* to = job.to + run * job.length;
      std::uint64_t done = 0;
      for (; done + lanes <= job.length; done += lanes) {
        widen_vector<Convert>(from + done, to + done, lanes);
      }
      if (done != job.length) {
        widen_vector<Convert>(from + done, to + done, job.length - done);
      }
    }
  }
};

}  // namespace plugpu::cpu
