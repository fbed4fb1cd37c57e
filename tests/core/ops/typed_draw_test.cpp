// tests/sdk/definition_test.py has the values of these draws, and `plugpu check` every backend's.

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <vector>

#include "core/fixture.hpp"

using namespace plugpu;
using namespace plugpu::test;

TEST_CASE("a draw whose values would not fit their type is refused, and takes no numbers") {
  Generator generator(1);
  std::vector<Float16> halves(4);
  std::vector<BFloat16> brains(4);
  std::vector<double> doubles(4);
  const auto is_refused = [](auto draw) { return status_of(draw) == Status::invalid_argument; };
  constexpr double most = std::numeric_limits<double>::max();
  CHECK(is_refused([&] { generator.uniform(halves, 0, 65505); }));
  CHECK(is_refused([&] { generator.uniform(halves, -65505, 0); }));
  CHECK(is_refused([&] { generator.uniform(brains, 1.001, 1.0078125); }));
  CHECK(is_refused([&] { generator.uniform(brains, 0, 1e39); }));
  CHECK(is_refused([&] { generator.uniform(doubles, -most, most); }));
  CHECK(is_refused([&] { generator.uniform(doubles, 1, 1); }));
  CHECK(is_refused([&] { generator.normal(halves, 0, 10'000); }));
  CHECK(is_refused([&] { generator.normal(brains, 3.4e38, 0); }));
  CHECK(is_refused([&] { generator.normal(brains, 0, -1); }));
  CHECK(is_refused([&] { generator.normal(doubles, 0, most / 9); }));
  CHECK(is_refused([&] { generator.normal(doubles, std::nan(""), 1); }));
  CHECK(plugpu_generator_uniform(generator.handle(), PLUGPU_HOST, PLUGPU_TYPE_INT64, doubles.data(),
                                 4, 0, 1) == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_generator_normal(generator.handle(), PLUGPU_HOST, PLUGPU_TYPE_FLOAT64,
                                reinterpret_cast<char*>(doubles.data()) + 4, 1, 0,
                                1) == PLUGPU_INVALID_ARGUMENT);
  CHECK(generator.offset() == 0);
}

TEST_CASE("a uniform 16-bit draw never rounds up to its upper end, and has no bias") {
  std::vector<BFloat16> values(100'000);
  Generator(3).uniform(values);
  double sum = 0;
  float greatest = 0;
  for (const float value : values) {
    sum += double{value};
    greatest = std::max(greatest, value);
  }
  CHECK(greatest == 1 - 0x1p-8F);
  std::vector<float> wide(values.size());
  Generator(3).uniform(wide);
  for (const float value : wide) {
    sum -= double{value};
  }
  CHECK(std::abs(sum) / static_cast<double>(values.size()) < 3e-5);  // Truncation gives 1.3e-3.
}

TEST_CASE("the program's rounding mode changes no draw of doubles or 16-bit values") {
  const auto draw = [] {
    std::vector<double> values(64);
    std::vector<Float16> halves(50'000);
    Generator generator(5);
    generator.normal(values, 0.1, 0.7);
    generator.normal(halves, 1000.1, 0.7);
    values.insert(values.end(), halves.begin(), halves.end());
    return values;
  };
  const std::vector<double> usual = draw();
  for (const int mode : {FE_UPWARD, FE_DOWNWARD}) {
    std::fesetround(mode);
    const std::vector<double> rounded = draw();
    std::fesetround(FE_TONEAREST);
    CHECK((rounded == usual));
  }
}

TEST_CASE("the core stands in for a kind of draw or of sum that the plugin refuses") {
  const auto fake = start_fake();
  for (const char* entry : {"random_draw", "reduce_sum_squares", "reduce_sum_squares_f32"}) {
    fake.fail(entry, Status::unsupported, {.times = testing::Fake::always});
  }
  const Device device = fake.backend().device(0);
  std::vector<Float16> expected((1 << 20) + 3);  // More than the core draws at a time.
  Buffer<Float16> drawn(device, expected.size());
  Generator(9).uniform(expected);
  Generator(9).uniform(drawn);
  CHECK(rms_difference(drawn, expected) == 0);
  CHECK(std::abs(norm(drawn) / std::sqrt(static_cast<double>(drawn.size()) / 3) - 1) < 0.01);
  CHECK(norm(Buffer<float>::from(device, {3, 4})) == 5);

  double result = 0;
  CHECK(plugpu_norm(device.handle(), PLUGPU_TYPE_INT32, drawn.data(), 0, &result) ==
        PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_rms_difference(device.handle(), PLUGPU_TYPE_FLOAT16, drawn.data(), nullptr, 1,
                              &result) == PLUGPU_INVALID_ARGUMENT);
}
