#include <algorithm>
#include <array>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

void expect_exact_fill(Device device, std::size_t pattern_size, std::size_t count,
                       std::size_t offset) {
  constexpr std::size_t margin = 32;
  Bytes expected = sample<Byte>(offset + count * pattern_size + margin);
  Buffer<Byte> buffer = Buffer<Byte>::from(device, expected);
  // The pattern lies at an odd address, and is gone before the fill need have run.
  Bytes storage = sample<Byte>(1 + pattern_size);
  const auto pattern = std::span(storage).subspan(1);
  for (std::size_t index = 0; index < count; ++index) {
    std::copy(pattern.begin(), pattern.end(), &expected[offset + index * pattern_size]);
  }
  check(plugpu_fill(device.handle(), buffer.data() + offset, count, pattern.data(), pattern_size));
  std::fill(storage.begin(), storage.end(), 0);
  expect_same(buffer.to_vector(), expected,
              fmt::format("after a fill of {} patterns of {} bytes at offset {}", count,
                          pattern_size, offset));
}

CONFORMANCE_CASE(fill, "a pattern of any size fills exactly its range, at any alignment") {
  constexpr std::array<std::size_t, 9> pattern_sizes{1, 2, 3, 4, 8, 12, 16, 32, 129};
  constexpr std::array<std::size_t, 5> counts{0, 1, 2, 31, 1025};
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  for (const std::size_t pattern_size : pattern_sizes) {
    for (const std::size_t count : counts) {
      for (const std::size_t offset : {std::size_t{0}, std::size_t{1}, pattern_size}) {
        expect_exact_fill(subject.device, pattern_size, count, offset);
      }
    }
  }
}

template <class T>
void expect_typed_fill(Device device, const char* type) {
  constexpr double value = -0.1;
  std::vector<T> expected = sample<T>(usual_count + 2);
  Buffer<T> buffer = Buffer<T>::from(device, expected);
  fill(buffer.view(1, usual_count), value);
  std::fill_n(&expected[1], usual_count, T(value));
  expect_same(buffer.to_vector(), expected, fmt::format("after a fill of {}", type));
}

CONFORMANCE_CASE(fill, "doubles and 16-bit values get the nearest value") {
  expect_typed_fill<double>(subject.device, "double");
  expect_typed_fill<Float16>(subject.device, "Float16");
  expect_typed_fill<BFloat16>(subject.device, "BFloat16");
}

CONFORMANCE_CASE(fill, "a large one is right to its last element") {
  constexpr std::size_t size = 5 * mebibyte;
  constexpr std::array<std::size_t, 3> pattern_sizes{4, 16, 24};
  for (const std::size_t pattern_size : pattern_sizes) {
    expect_exact_fill(subject.device, pattern_size, size / pattern_size + 1, pattern_size);
  }
}

CONFORMANCE_CASE(fill, "it happens in stream order") {
  const Word value = sample(1).front();
  expect_write_in_stream_order<Word>(
      subject.device, Words(usual_count, value), [&](Buffer<Word>& target) { fill(target, value); },
      "a fill");
}

}  // namespace
}  // namespace plugpu::conformance
