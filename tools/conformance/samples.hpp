#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Data for the cases, made without the library that they check.
namespace plugpu::conformance {

using Byte = std::uint8_t;
using Word = std::uint32_t;
using Bytes = std::vector<Byte>;
using Words = std::vector<Word>;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

// More than any device has, yet far from overflowing, so that the request reaches the plugin.
constexpr std::size_t too_many_bytes = std::size_t{1} << 50;

// The length of an array whose length is beside the point.
constexpr std::size_t usual_count = 1001;

// Bytes without a period, and different at each call, so that neither data from a wrong offset nor
// what an earlier step left in reused memory can pass for the right data.
void scramble(std::span<std::byte> bytes);

template <class T = Word>
std::vector<T> sample(std::size_t count = usual_count) {
  std::vector<T> values(count);
  scramble(std::as_writable_bytes(std::span(values)));
  return values;
}

// Numbers in [-1, 1) that use the whole of a float's precision.
std::vector<float> sample_floats(std::size_t count = usual_count);

}  // namespace plugpu::conformance
