#pragma once

// The inner loops over any width of vector.
//
// A file that includes this is built for an instruction set that the processor may lack. So it must
// run nothing at load time, and emit no function that portable code could share: everything is
// either always inlined or a template over a type in an anonymous namespace.

#include <cstdint>
#include <cstring>
#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>

#include "paths.hpp"

namespace plugpu::cpu {

// See Note [Lanes] in random_math.hpp. `Isa` gives the types and the operations that C++ has no
// operator for.
//
// Philox runs in the low halves of 64-bit lanes, since only those can be multiplied in full. The
// high halves are meaningless until `pack` fills them with the words of a second vector.
template <class Isa>
struct VectorLanes : Isa {
  using Word = typename Isa::Word;
  using Real = typename Isa::Real;
  using Signed = typename Isa::Signed;

  PLUGPU_SDK_INLINE static Word to_bits(Real r) { return __builtin_bit_cast(Word, r); }
  PLUGPU_SDK_INLINE static Real from_bits(Word w) { return __builtin_bit_cast(Real, w); }

  PLUGPU_SDK_INLINE static Real constant(float value) {
    return from_bits(Word{} | sdk::random::Scalar::to_bits(value));
  }
  PLUGPU_SDK_INLINE static Real from_signed(Word w) {
    return __builtin_convertvector(__builtin_bit_cast(Signed, w), Real);
  }
  PLUGPU_SDK_INLINE static Real if_negative(Word test, Real yes, Real no) {
    return __builtin_bit_cast(Signed, test) < 0 ? yes : no;
  }
  PLUGPU_SDK_INLINE static Real if_less(Real a, Real b, Real yes, Real no) {
    return a < b ? yes : no;
  }
  PLUGPU_SDK_INLINE static sdk::random::Pair<Word> multiply(Word a, std::uint32_t b) {
    const Word product = Isa::multiply_low_halves(a, Word{} | b);
    return {product, Isa::swap_halves(product)};
  }
};

// Each lane of `words` holds the bits of one Value.
template <class Value, class Word>
PLUGPU_SDK_INLINE unsigned char* store_values(unsigned char* memory, const Word words) {
  if constexpr (sizeof(Value) == sizeof(std::uint32_t)) {
    std::memcpy(memory, &words, sizeof(Word));
    return memory + sizeof(Word);
  } else {
    // NOLINTNEXTLINE(modernize-use-using): g++ drops a dependent size from an alias.
    typedef Value Narrow __attribute__((vector_size(sizeof(Word) / 2)));
    const Narrow values = __builtin_convertvector(words, Narrow);
    std::memcpy(memory, &values, sizeof values);
    return memory + sizeof values;
  }
}

template <class Isa, class Distribution>
PLUGPU_SDK_INLINE void draw_vectors(const plugpu_draw request, const Distribution distribution,
                                    unsigned char* memory) {
  using Lanes = VectorLanes<Isa>;
  using Word = typename Isa::Word;
  using Value = typename sdk::random::detail::Stored<Distribution>::Value;
  constexpr std::uint64_t blocks_per_step = sizeof(Word) / sizeof(std::uint64_t);
  constexpr std::uint64_t values_per_step = blocks_per_step * sdk::random::words_per_block;
  constexpr std::uint64_t steps_per_group = draw_group_length / values_per_step;

  const Word subsequence_low = Word{} | static_cast<std::uint32_t>(request.subsequence);
  const Word subsequence_high = Word{} | static_cast<std::uint32_t>(request.subsequence >> 32U);
  const std::uint64_t first_number =
      Distribution::first_block + request.offset / sdk::random::words_per_block;
  auto numbers = Isa::block_order() + first_number;

  for (std::uint64_t done = 0; done < request.count; done += draw_group_length) {
    // Each step is one long chain of dependent instructions, so several must overlap.
#pragma GCC unroll 4
    for (std::uint64_t step = 0; step < steps_per_group; ++step) {
      const auto counter = __builtin_bit_cast(Word, numbers);
      const auto words = sdk::random::philox<Lanes>(
          {counter, Isa::swap_halves(counter), subsequence_low, subsequence_high}, request.seed);
      const auto values = distribution.template values<Lanes>(Isa::pack(words.x, words.z),
                                                              Isa::pack(words.y, words.w));
      const sdk::random::Pair<Word> ordered = Isa::interleave(values.first, values.second);
      memory = store_values<Value>(memory, ordered.first);
      memory = store_values<Value>(memory, ordered.second);
      numbers += blocks_per_step;
    }
  }
}

template <class Isa>
constexpr Path vector_path(const char* name, const GemmPath& gemm) noexcept {
  return {name,
          [](const plugpu_draw& request, void* memory) noexcept {
            const auto write = [&](const auto distribution) {
              draw_vectors<Isa>(request, distribution, static_cast<unsigned char*>(memory));
            };
            sdk::random::with_distribution(request, write);
            sdk::random::detail::with_narrowed(request, write);
          },
          [](const float* a, const float* b_or_null, std::uint64_t count) noexcept {
            return sdk::reduce::sum_chunk(a, b_or_null, count);
          },
          gemm};
}

}  // namespace plugpu::cpu
