#include "conformance/samples.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>

namespace plugpu::conformance {

void scramble(std::span<std::byte> bytes) {
  // Multiplying by an odd number permutes the words, and the shift brings high bits to low bytes.
  constexpr std::uint64_t odd_multiplier = 0x9e37'79b9'7f4a'7c15;
  constexpr int half_word = 32;
  static std::atomic<std::uint64_t> next_position = 1;
  std::uint64_t position = next_position.fetch_add(bytes.size());
  std::byte* const start = bytes.data();
  const std::size_t size = bytes.size();
  for (std::size_t offset = 0; offset < size; offset += sizeof(position)) {
    std::uint64_t word = position++ * odd_multiplier;
    word = (word ^ word >> half_word) * odd_multiplier;
    if (size - offset >= sizeof(word)) {
      std::memcpy(start + offset, &word, sizeof(word));
    } else {
      std::memcpy(start + offset, &word, size - offset);
    }
  }
}

std::vector<float> sample_floats(std::size_t count) {
  constexpr int dropped_bits = 8;
  constexpr int fraction_bits = std::numeric_limits<float>::digits - 1;
  const Words words = sample(count);
  std::vector<float> values(count);
  std::transform(words.begin(), words.end(), values.begin(), [](Word word) {
    return std::ldexp(static_cast<float>(word >> dropped_bits), -fraction_bits) - 1;
  });
  return values;
}

}  // namespace plugpu::conformance
