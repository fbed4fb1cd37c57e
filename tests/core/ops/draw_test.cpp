// The shipped kernels, through the public API, on every device that the machine has. The sizes
// straddle the tiles of the GPU kernels and the groups of the CPU's.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <plugpu/plugpu.hpp>
#include <plugpu/sdk/reduce.hpp>

#include "kernels/launches.hpp"
#include "sdk/draws.hpp"
#include "support/test.hpp"

namespace plugpu::test {
namespace {

void draw_through_api(const plugpu_draw& draw, BufferView<std::uint32_t> words) {
  Generator generator(draw.seed, draw.subsequence);
  generator.set_offset(draw.offset);
  const BufferView<float> floats(words.device(), reinterpret_cast<float*>(words.data()),
                                 words.size());
  if (draw.kind == PLUGPU_DRAW_BITS) {
    generator.bits(words);
  } else if (draw.kind == PLUGPU_DRAW_UNIFORM_F32) {
    generator.uniform(floats, draw.low, draw.high);
  } else {
    generator.normal(floats, draw.mean, draw.deviation);
  }
}

void check_draw_on(Device device, const plugpu_draw& draw) {
  constexpr std::size_t margin = 64;
  const Words values = reference_words(draw);
  for (const std::size_t start : {0, 1, 4, 35}) {
    CAPTURE(device.to_string(), draw.kind, draw.offset, draw.count, start);
    Words expected(draw.count + margin);
    std::ranges::copy(values, &expected[start]);
    auto buffer = Buffer<std::uint32_t>::zeroed(device, expected.size());
    draw_through_api(draw, buffer.view(start, draw.count));
    CHECK((buffer.to_vector() == expected));
  }
}

TEST_CASE("every device draws the reference bits at any offset, alignment and length") {
  constexpr std::uint64_t tile = cuda_hip::kernels::draw_tile_length;
  constexpr std::uint64_t tiled = cuda_hip::kernels::longest_short_draw + 5;
  const std::vector<Device> all = devices();
  REQUIRE_FALSE(all.empty());
  for (const Device device : all) {
    for (const std::int32_t kind : draw_kinds) {
      for (const std::uint64_t count : {std::uint64_t{1}, tile, 2 * tile + 5, tiled}) {
        const std::uint64_t before_carry = (std::uint64_t{4} << 32) - 77;
        for (const std::uint64_t offset : {std::uint64_t{0}, before_carry, UINT64_MAX - count}) {
          check_draw_on(device, awkward_draw(kind, offset, count));
        }
      }
    }
  }
}

template <class T>
void check_draws_as_the_cpu(Device device, std::size_t count) {
  std::vector<std::vector<T>> results;
  for (const Device one : {device, Device::parse("cpu:0")}) {
    Buffer<T> values(one, count);
    Generator generator(1);
    generator.skip(1);
    generator.uniform(values.view(0, 1));
    generator.normal(values.view(1, count - 1));
    results.push_back(values.to_vector());
  }
  CHECK(std::memcmp(results.front().data(), results.back().data(), count * sizeof(T)) == 0);
}

TEST_CASE("a GPU draws many tiles of doubles, and more 16-bit values than its grid has tiles") {
  namespace kernels = cuda_hip::kernels;
  constexpr std::size_t count = kernels::max_draw_grid * kernels::draw_tile_length + 5001;
  std::vector<Device> gpus = devices();
  std::erase_if(gpus, [](Device one) { return one.backend() == backend("cpu"); });
  if (gpus.empty()) {
    skip("this machine has no GPU");
  }
  for (const Device device : gpus) {
    CAPTURE(device.to_string());
    check_draws_as_the_cpu<double>(device, count / 64);
    check_draws_as_the_cpu<BFloat16>(device, count);
  }
}

TEST_CASE("every device gives one accurate norm wherever the values lie") {
  const std::vector<Device> all = devices();
  REQUIRE_FALSE(all.empty());
  for (const Device device : all) {
    for (const std::size_t count : {7U, cuda_hip::kernels::sum_tile_length, 300'001U}) {
      CAPTURE(device.to_string(), count);
      plugpu_draw draw = plain_draw(PLUGPU_DRAW_NORMAL_F32, 1, count);
      draw.deviation = 1e30F;
      const std::vector<float> values = kernel_values<float>(draw);
      const double aligned = norm(Buffer<float>::from(device, values));
      const double expected = std::sqrt(sdk::sum_squares(values.data(), nullptr, count));
      CHECK(std::abs(aligned / expected - 1) < 1e-13);

      Buffer<float> shifted(device, count + 1);
      copy(shifted.view(1, count), values);
      CHECK(norm(shifted.view(1, count)) == aligned);
    }
  }
}

#ifdef __x86_64__

// A literal, since TEST_CASE takes nothing else in every version of Catch2.
#define PLUGPU_TEST_ANY_PROCESSOR "the CPU plugin draws, fills and sums on this processor"

TEST_CASE(PLUGPU_TEST_ANY_PROCESSOR) {
  const Device device = Device::parse("cpu:0");
  for (const std::int32_t kind : draw_kinds) {
    check_draw_on(device, awkward_draw(kind, 1, 300));
  }
  Buffer<float> values(device, 400);
  fill(values, 1.5F);
  CHECK(norm(values) == 30);
}

// The wait status of the case above, on a processor that qemu emulates.
int run_on_processor(const char* model) {
  const std::string qemu = built("TEST_QEMU");
  const std::string self = "/proc/" + std::to_string(getpid()) + "/exe";
  const std::array<const char*, 7> arguments = {
      qemu.c_str(), "-cpu", model, self.c_str(), "--here", PLUGPU_TEST_ANY_PROCESSOR, nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, qemu.c_str(), nullptr, nullptr,
                      const_cast<char* const*>(arguments.data()), environ) == 0);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

TEST_CASE("the CPU plugin gives the same bits on a processor without AVX") {
  CHECK(run_on_processor("core2duo") == 0);
}

TEST_CASE("the CPU plugin gives the same bits on a processor with AVX2 but no FMA") {
  CHECK(run_on_processor("max,-fma") == 0);
}

#endif

}  // namespace
}  // namespace plugpu::test
