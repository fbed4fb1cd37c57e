// The prelude's own functions. The cases are few and large, as each has to compile the source.

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <sstream>

#include "kernels/everywhere.hpp"
#include "kernels/prelude/math_functions.hpp"

namespace plugpu::test {
namespace {

KernelSource random_source() {
  return {.text = "#include <plugpu/kernel.cuh>\n" + source_in("prelude/random.cuh").text,
          .kernels = {"draw<float>", "draw<double>", "draw<half>", "draw<nv_bfloat16>"}};
}

KernelSource prelude_source() {
  KernelSource source = source_in("prelude/prelude.cu");
  source.kernels = random_source().kernels;
  source.kernels.insert(source.kernels.end(), {"math_functions<float>", "math_functions<double>",
                                               "float16_arithmetic<half, half2>",
                                               "float16_arithmetic<nv_bfloat16, nv_bfloat162>"});
  return source;
}

KernelSource warps_source() {
  KernelSource source = source_in("prelude/prelude.cu");
  source.options = {"-DWARPS_ONLY"};
  return source;
}

struct SelfCheck {
  const char* kernel;
  LaunchShape shape = {};
};

// The kernels of one file must between them reach each EXPECT, and fail none.
void check_expectations(const Module& module, const std::string& file,
                        const std::vector<SelfCheck>& checks) {
  constexpr int passed = 1;
  std::vector<std::string> lines(1);
  std::istringstream text(source_in("prelude/" + file).text);
  while (std::getline(text, lines.emplace_back())) {
  }
  auto buffer = Buffer<int>::from(module.device(), std::vector<int>(lines.size()));
  for (const SelfCheck& check : checks) {
    module.kernel(check.kernel).launch(check.shape, buffer);
  }
  const std::vector<int> outcomes = buffer.to_vector();
  for (std::size_t number = 0; number < lines.size(); ++number) {
    if (outcomes[number] != (contains(lines[number], "EXPECT(") ? passed : 0)) {
      FAIL_CHECK(file << ":" << number << (outcomes[number] == 0 ? " not reached:" : " failed:")
                      << lines[number]);
    }
  }
  CHECK(std::ranges::count(outcomes, passed) > 0);
}

// CUDA's additions to the math library, from their definitions.
namespace defined {

template <class Function>
long double inverse_of_rising(Function function, long double value) {
  long double low = -10;
  long double high = 10;
  for (int step = 0; step < 80; ++step) {
    const long double middle = (low + high) / 2;
    (function(middle) < value ? low : high) = middle;
  }
  return low;
}

long double cospi(long double x) {
  return std::cos(std::numbers::pi_v<long double> * x);
}
long double sinpi(long double x) {
  return std::sin(std::numbers::pi_v<long double> * x);
}
long double exp10(long double x) {
  return std::pow(10, x);
}
long double rcbrt(long double x) {
  return 1 / std::cbrt(x);
}
long double rsqrt(long double x) {
  return 1 / std::sqrt(x);
}
long double normcdf(long double x) {
  return std::erfc(-x / std::numbers::sqrt2_v<long double>) / 2;
}
long double normcdfinv(long double x) {
  return inverse_of_rising(normcdf, x);
}
long double erfinv(long double x) {
  return inverse_of_rising(erfl, x);
}
long double erfcinv(long double x) {
  return erfinv(1 - x);
}

}  // namespace defined

struct MathFunction {
  const char* name;
  long double (*exact)(long double);
  double low;
  double high;
};

#define STANDARD_ROW(name, low, high) MathFunction{#name, name##l, low, high},
#define CUDA_ROW(name, low, high) MathFunction{#name, defined::name, low, high},
constexpr std::array math_functions{STANDARD_FUNCTIONS(STANDARD_ROW) CUDA_FUNCTIONS(CUDA_ROW)};
#undef CUDA_ROW
#undef STANDARD_ROW

template <class T>
void check_math_functions(const Module& module, const char* kernel) {
  constexpr std::uint32_t samples = 100;
  constexpr long double tolerance = 16 * std::numeric_limits<T>::epsilon();
  std::vector<T> arguments;
  for (const MathFunction& function : math_functions) {
    for (std::uint32_t sample = 0; sample < samples; ++sample) {
      arguments.push_back(
          static_cast<T>(std::lerp(function.low, function.high, (sample + 0.37) / samples)));
    }
  }
  auto buffer = Buffer<T>::from(module.device(), arguments);
  module.kernel(kernel).launch({.block = {samples}}, buffer);
  const std::vector<T> values = buffer.to_vector();
  for (std::size_t index = 0; index < values.size(); ++index) {
    const MathFunction& function = math_functions.at(index / samples);
    const long double exact = function.exact(arguments[index]);
    if (!(std::abs(values[index] - exact) <= tolerance * std::abs(exact))) {
      FAIL_CHECK(kernel << ": " << function.name << "(" << arguments[index] << ") is off by "
                        << values[index] - exact);
    }
  }
}

// Every 16-bit value as `a`. Doubles hold each result exactly, or with digits enough to round
// again.
template <class T>
void check_float16_arithmetic(const Module& module, const char* kernel) {
  constexpr std::uint32_t count = 1 << 16;
  constexpr std::size_t results_each = 12;
  const auto from_bits = [](std::uint32_t bits) {
    return std::bit_cast<T>(static_cast<std::uint16_t>(bits));
  };
  std::vector<std::uint32_t> words(count);
  Generator(16).bits(words);
  std::vector<T> as;
  std::vector<T> bs;
  std::vector<T> cs;
  std::vector<double> wide;
  for (std::uint32_t index = 0; index < count; ++index) {
    as.push_back(from_bits(index));
    bs.push_back(from_bits(index % 2 == 0 ? words[index] : index ^ (words[index] & 0x83FF)));
    // Near the product, so that the sum is exact.
    cs.emplace_back(as[index] * bs[index] * (static_cast<float>(words[index] >> 16) / 8192 - 4));
    // Half way to the next value, or so little to a side of that that a float cannot tell.
    const double middle = std::midpoint<double>(as[index], from_bits(index + 1));
    wide.push_back(middle * (1 + (static_cast<int>(words[index] % 3) - 1) * 0x1p-40));
  }

  const Device device = module.device();
  Buffer<T> buffer(device, count * results_each);
  module.kernel(kernel).launch({.grid = {count / 256}, .block = {256}}, buffer,
                               Buffer<T>::from(device, as), Buffer<T>::from(device, bs),
                               Buffer<T>::from(device, cs), Buffer<double>::from(device, wide));
  const std::vector<T> results = buffer.to_vector();
  for (std::uint32_t index = 0; index < count; ++index) {
    const double a = as[index];
    const double b = bs[index];
    const double fused = a * b + cs[index];
    const std::array<T, results_each> expected{a + b,
                                               a - b,
                                               a * b,
                                               a / b,
                                               fused,
                                               a + b,
                                               a - b,
                                               a * b,
                                               a / b,
                                               fused,
                                               static_cast<float>(wide[index]),
                                               wide[index]};
    for (std::size_t place = 0; place < results_each; ++place) {
      const float result = results[index * results_each + place];
      const float wanted = expected.at(place);
      if (std::bit_cast<int>(result) != std::bit_cast<int>(wanted) &&
          !(std::isnan(result) && std::isnan(wanted))) {
        FAIL_CHECK(kernel << ": result " << place << " of " << a << " and " << b << " is " << result
                          << ", not " << wanted);
        return;
      }
    }
  }
}

constexpr LaunchShape draw_shape{.grid = {16}, .block = {256}};
constexpr std::size_t draw_count = std::size_t{draw_shape.grid.x} * draw_shape.block.x;

// It starts inside a block of four, and the block's number passes 2^32.
Generator far_generator() {
  Generator generator(0x123456789ABCDEF, 0xFEDCBA987654321);
  generator.set_offset((std::uint64_t{4} << 32) - 1001);
  return generator;
}

template <class T, class Draw>
bool holds_draw(const Buffer<T>& buffer, Draw draw) {
  std::vector<T> expected(draw_count);
  draw(far_generator(), expected);
  const std::vector<T> values = buffer.to_vector();
  return std::ranges::equal(std::as_bytes(std::span(values)), std::as_bytes(std::span(expected)));
}

template <class T>
void check_draws(const Module& module, const char* kernel) {
  INFO(kernel);
  Buffer<T> uniform(module.device(), draw_count);
  Buffer<T> normal(module.device(), draw_count);
  module.kernel(kernel).launch(draw_shape, uniform, normal, far_generator().state());
  CHECK(holds_draw(uniform, [](Generator from, auto& to) { from.uniform(to, -3, 5); }));
  CHECK(holds_draw(normal, [](Generator from, auto& to) { from.normal(to, 1, 2); }));
}

void check_random(const Module& module) {
  check_draws<float>(module, "draw<float>");
  check_draws<double>(module, "draw<double>");
  check_draws<Float16>(module, "draw<half>");
  check_draws<BFloat16>(module, "draw<nv_bfloat16>");

  Buffer<std::uint32_t> bits(module.device(), draw_count);
  Buffer<float> uniform(module.device(), draw_count);
  Buffer<float> normal(module.device(), draw_count);
  module.kernel("draw_standard").launch(draw_shape, bits, uniform, normal, far_generator().state());
  CHECK(holds_draw(bits, [](Generator from, auto& to) { from.bits(to); }));
  CHECK(holds_draw(uniform, [](Generator from, auto& to) { from.uniform(to); }));
  CHECK(holds_draw(normal, [](Generator from, auto& to) { from.normal(to); }));
}

void check_warps_and_blocks(const Module& module) {
  check_expectations(module, "warps.cuh", {{"warps", {.grid = {3}, .block = {128}}}});
  check_expectations(
      module, "blocks.cuh",
      {{"blocks", {.grid = {2, 3, 2}, .block = {5, 4, 6}, .shared_memory = 120 * sizeof(int)}}});
}

void check_self_checking_kernels(const Module& module) {
  check_warps_and_blocks(module);
  check_expectations(module, "types.cuh", {{"types"}});
  check_expectations(module, "math.cuh", {{"math"}});
  check_expectations(module, "intrinsics.cuh", {{"intrinsics"}});
  check_expectations(module, "float16.cuh", {{"float16"}});
  check_expectations(module, "atomics.cuh",
                     {{"atomics"}, {"contended_atomics", {.grid = {32}, .block = {64}}}});
}

void check_prelude(Device device) {
  const Module module = Module::compile(device, prelude_source());
  check_self_checking_kernels(module);
  check_math_functions<float>(module, "math_functions<float>");
  check_math_functions<double>(module, "math_functions<double>");
  check_float16_arithmetic<Float16>(module, "float16_arithmetic<half, half2>");
  check_float16_arithmetic<BFloat16>(module, "float16_arithmetic<nv_bfloat16, nv_bfloat162>");
  check_random(module);
}

void check_random_with_fast_math(Device device) {
  KernelSource source = random_source();
  source.options = {"--use_fast_math"};
  check_random(Module::compile(device, source));
}

TEST_CASE("the prelude's functions are right on the CPU with warps of 32") {
  check_prelude(cpu_with_warps_of(32));
}

TEST_CASE("the prelude's warp functions are right on the CPU with warps of 64") {
  check_warps_and_blocks(Module::compile(cpu_with_warps_of(64), warps_source()));
}

TEST_CASE("the prelude's functions are right on an NVIDIA GPU") {
  check_prelude(first_gpu_of("cuda"));
}

TEST_CASE("the prelude's functions are right on an NVIDIA GPU through the HIP plugin") {
  check_prelude(nvidia_gpu_through_hip());
}

TEST_CASE("the prelude's functions are right on an AMD GPU") {
  check_prelude(first_gpu_of("hip"));
}

TEST_CASE("hiprtc compiles the prelude's functions for gfx90a") {
  check_compiles(prelude_source(), "gfx90a");
}

TEST_CASE("hiprtc compiles the prelude's warp functions for gfx1030") {
  check_compiles(warps_source(), "gfx1030");
}

TEST_CASE("NVRTC compiles the prelude's functions for sm_75") {
  check_compiles(prelude_source(), "sm_75");
}

// This also shows that what the kernels expect of the 16-bit types is what CUDA's own do.
TEST_CASE("the prelude works with the 16-bit types of NVIDIA's headers") {
  const Device gpu = first_gpu_of("cuda");
  KernelSource source = prelude_source();
  source.options = {"-DNVIDIA_FLOAT16"};
  const Module module = Module::compile(gpu, source);
  check_self_checking_kernels(module);
  check_random(module);
}

TEST_CASE("fast math changes no random number on the CPU") {
  check_random_with_fast_math(cpu_with_warps_of(32));
}

TEST_CASE("fast math changes no random number on an NVIDIA GPU") {
  check_random_with_fast_math(first_gpu_of("cuda"));
}

}  // namespace
}  // namespace plugpu::test
