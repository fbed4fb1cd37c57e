#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>
#include <plugpu/sdk/reduce.hpp>

#include "kernels/paths.hpp"
#include "sdk/draws.hpp"
#include "support/test.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace plugpu::test {
namespace {

// The second carries into the counter's high word, and the third is the end of the sequence.
constexpr std::array<std::uint64_t, 3> seam_offsets = {0, (std::uint64_t{4} << 32) - 100,
                                                       UINT64_MAX - 4099};

std::vector<float> scattered_floats(std::uint64_t seed, std::uint64_t count) {
  return kernel_values<float>(plain_draw(PLUGPU_DRAW_NORMAL_F32, seed, count));
}

double kernel_sum(const std::vector<float>& a, const float* b = nullptr) {
  return cpu::sum_squares(backwards_host(), a.data(), b, a.size());
}

[[maybe_unused]] void check_against_portable(const cpu::Path& path) {
  if (!cpu::is_supported(path)) {
    skip(std::string("this processor has no ") + path.name);
  }
  std::vector<std::int32_t> kinds{PLUGPU_DRAW_UNIFORM_F16, PLUGPU_DRAW_NORMAL_F16,
                                  PLUGPU_DRAW_UNIFORM_BF16, PLUGPU_DRAW_NORMAL_BF16};
  kinds.insert(kinds.end(), draw_kinds.begin(), draw_kinds.end());
  for (const std::int32_t kind : kinds) {
    for (const std::uint64_t offset : seam_offsets) {
      CAPTURE(kind, offset);
      const plugpu_draw draw = awkward_draw(kind, offset, 4096);
      Words words(draw.count);
      path.draw_groups(draw, words.data());
      CHECK((words == reference_words(draw)));
    }
  }
  const std::vector<float> a = scattered_floats(1, sdk::reduce::chunk_length + 1);
  const std::vector<float> b = scattered_floats(2, sdk::reduce::chunk_length);
  for (const std::uint64_t count : {1, 31, 32, 33, 1001, 65536}) {
    CAPTURE(count);
    CHECK(path.sum_chunk(&a[1], nullptr, count) == sdk::sum_squares(&a[1], nullptr, count));
    CHECK(path.sum_chunk(&a[1], b.data(), count) == sdk::sum_squares(&a[1], b.data(), count));
  }
}

#ifdef __x86_64__
TEST_CASE("the AVX2 path gives the bits of the portable one") {
  check_against_portable(cpu::avx2_path);
}

TEST_CASE("the AVX-512 path gives the bits of the portable one") {
  check_against_portable(cpu::avx512_path);
}

TEST_CASE("a host that flushes subnormals to zero gets the same numbers, and keeps its setting") {
  constexpr unsigned flush_inputs_and_outputs = 0x8040;
  plugpu_draw draw = plain_draw(PLUGPU_DRAW_NORMAL_F32, 1, 100);
  draw.deviation = 1e-40F;
  const Words expected = reference_words(draw);
  const std::vector<float> values = kernel_values<float>(draw);
  const double sum = kernel_sum(values);
  REQUIRE(sum > 0);

  _mm_setcsr(_mm_getcsr() | flush_inputs_and_outputs);
  CHECK(reference_words(draw) == expected);
  CHECK(kernel_values<std::uint32_t>(draw) == expected);
  CHECK(kernel_sum(values) == sum);
  CHECK(sdk::sum_squares(values.data(), nullptr, values.size()) == sum);
  CHECK((_mm_getcsr() & flush_inputs_and_outputs) == flush_inputs_and_outputs);
}
#endif

TEST_CASE("the host's rounding mode changes no draw") {
  const plugpu_draw draw = awkward_draw(PLUGPU_DRAW_NORMAL_F32, 0, 200);
  const Words expected = reference_words(draw);
  REQUIRE(std::fesetround(FE_UPWARD) == 0);
  CHECK(reference_words(draw) == expected);
  CHECK(kernel_values<std::uint32_t>(draw) == expected);
}

TEST_CASE("any part of a draw equals that part of the whole, and writes nothing else") {
  constexpr std::uint32_t untouched = 0xA5A5A5A5;
  for (const std::int32_t kind : draw_kinds) {
    for (const std::uint64_t offset : seam_offsets) {
      const Words whole = reference_words(awkward_draw(kind, offset, 300));
      for (const std::size_t start : {0, 1, 2, 3, 4, 63, 99}) {
        for (const std::size_t count : {0, 1, 2, 3, 4, 5, 61, 63, 64, 65, 128, 199}) {
          CAPTURE(kind, offset, start, count);
          Words expected(whole.size(), untouched);
          Words by_reference = expected;
          Words by_kernel = expected;
          std::copy_n(&whole[start], count, &expected[start]);
          const plugpu_draw part = awkward_draw(kind, offset + start, count);
          sdk::draw_on_host(part, &by_reference[start]);
          cpu::draw(backwards_host(), part, &by_kernel[start]);
          CHECK((by_reference == expected && by_kernel == expected));
        }
      }
    }
  }
}

TEST_CASE("a draw that is shared among threads gives the same bits") {
  for (const std::int32_t kind : draw_kinds) {
    const plugpu_draw draw = awkward_draw(kind, 3, 270'001);
    CHECK((kernel_values<std::uint32_t>(draw) == reference_words(draw)));
  }
}

TEST_CASE("a fill repeats its pattern and writes nothing else") {
  for (const std::string pattern : {"a", "ab", "aaaa", "abcd", "abcdefgh", "abcdefghijklmnop"}) {
    const auto size = static_cast<std::uint32_t>(pattern.size());
    for (const std::size_t count : {1U, 5U, 67U, (4U << 20U) / size + 3}) {
      CAPTURE(pattern, count);
      std::string repeated = pattern;
      while (repeated.size() < count * size) {
        repeated += repeated;
      }
      repeated.resize(count * size);
      const std::string margin(size, '.');
      std::string memory((count + 2) * size, '.');
      cpu::fill(backwards_host(), &memory[size], count, pattern.data(), size);
      CHECK((memory == std::string(margin).append(repeated).append(margin)));
    }
  }
}

TEST_CASE("a sum of squares is accurate, and the same with or without threads") {
  const std::vector<float> a = scattered_floats(1, 500'003);
  const std::vector<float> b = scattered_floats(2, a.size());
  long double exact = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const long double difference = static_cast<long double>(a[i]) - b[i];
    exact += difference * difference;
  }
  CHECK(std::abs(kernel_sum(a, b.data()) / exact - 1) < 1e-13);
  CHECK(kernel_sum(a, b.data()) == sdk::sum_squares(a.data(), b.data(), a.size()));
  CHECK(kernel_sum(a) == sdk::sum_squares(a.data(), nullptr, a.size()));
  CHECK(kernel_sum(a, a.data()) == 0);
  CHECK(kernel_sum({}) == 0);
}

TEST_CASE("a sum of squares neither overflows nor underflows") {
  constexpr std::size_t count = 64;
  const std::vector<float> huge(count, 0x1p127F);
  const std::vector<float> opposite(count, -0x1p127F);
  CHECK(kernel_sum(huge) == count * 0x1p254);
  CHECK(kernel_sum(huge, opposite.data()) == count * 0x1p256);
  CHECK(kernel_sum(std::vector<float>(count, 0x1p-149F)) == count * 0x1p-298);
}

TEST_CASE("a sum of squares carries NaN and infinity through") {
  for (const std::size_t place : {0, 40, 99}) {
    std::vector<float> values(100, 1.0F);
    values[place] = std::numeric_limits<float>::infinity();
    CHECK(std::isinf(kernel_sum(values)));
    values[(place + 1) % values.size()] = std::numeric_limits<float>::quiet_NaN();
    CHECK(std::isnan(kernel_sum(values)));
  }
}

}  // namespace
}  // namespace plugpu::test
