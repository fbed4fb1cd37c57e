// Draws the same seeded numbers on every device of this machine, and compares them bit for bit.

#include <plugpu/plugpu.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

namespace {

constexpr std::uint64_t seed = 42;
constexpr std::size_t count = 1'000'000;
constexpr std::size_t half = count / 2;
constexpr std::size_t shown = 4;

std::vector<float> draw_on(plugpu::Device device) {
  plugpu::Stream stream(device);
  plugpu::StreamGuard on_stream(stream);

  plugpu::Buffer<float> values(device, count);
  plugpu::Generator generator(seed);
  generator.uniform(values.view(0, half));
  generator.normal(values.view(half, half));
  return values.to_vector();
}

std::vector<float> draw_on_host() {
  std::vector<float> values(count);
  plugpu::Generator generator(seed);
  generator.uniform(std::span(values).first(half));
  generator.normal(std::span(values).last(half));
  return values;
}

bool same_bits(float left, float right) {
  return std::bit_cast<std::uint32_t>(left) == std::bit_cast<std::uint32_t>(right);
}

bool agrees(plugpu::Device device, const std::vector<float>& expected) {
  std::printf("%-8s", device.to_string().c_str());
  try {
    const std::vector<float> values = draw_on(device);
    const bool same = std::equal(values.begin(), values.end(), expected.begin(), same_bits);
    for (const float value : std::span(values).first(shown)) {
      std::printf(" %.7f", value);
    }
    std::printf(" ...  %s  %s\n", same ? "same" : "DIFFERENT", device.name().c_str());
    return same;
  } catch (const plugpu::Error& error) {
    std::printf(" FAILED: %s\n", error.what());
    return false;
  }
}

}  // namespace

int main() try {
  const std::vector<plugpu::Device> devices = plugpu::devices();
  if (devices.empty()) {
    std::fprintf(stderr, "No device: %s\n", plugpu::backend("cpu").why_unavailable().c_str());
    return EXIT_FAILURE;
  }

  std::printf("%zu uniform and %zu normal values from one seed, drawn on each device:\n", half,
              half);
  const std::vector<float> expected = draw_on_host();
  std::size_t agreeing = 0;
  for (const plugpu::Device device : devices) {
    agreeing += agrees(device, expected) ? 1 : 0;
  }
  std::printf("%zu of %zu devices agree, bit for bit.\n", agreeing, devices.size());
  return agreeing == devices.size() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const plugpu::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
