#include <plugpu/abi/ext/module.h>

#include <algorithm>
#include <array>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

constexpr Word affine_offset = 7;
constexpr const char* affine_name = "plugpu_check_affine";
constexpr std::string_view affine_source = R"(
extern "C" __global__ void plugpu_check_affine(unsigned* out, const unsigned* in, unsigned factor,
                                               unsigned long long count) {
  const unsigned long long stride = (unsigned long long)gridDim.x * blockDim.x;
  for (unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += stride) {
    out[i] = in[i] * factor + CHECK_OFFSET;
  }
}
)";

Module compile_affine(const Subject& subject) {
  subject.require(PLUGPU_EXT_MODULE);
  Module module;
  skip_if_unsupported([&] {
    module = Module::compile(subject.device, affine_source,
                             {fmt::format("-DCHECK_OFFSET={}", affine_offset)});
  });
  return module;
}

CONFORMANCE_CASE(kernels, "a launch shape covers its elements within the device's limits") {
  subject.require(PLUGPU_EXT_MODULE);
  constexpr std::uint64_t most_threads = UINT32_MAX;
  constexpr std::array<std::uint64_t, 6> counts{0,         1, 1025, 1'000'003, most_threads + 2,
                                                UINT64_MAX};
  const DeviceInfo info = subject.device.info();
  for (const std::uint64_t count : counts) {
    const LaunchShape shape = subject.device.launch_shape(count);
    const std::uint64_t threads = std::uint64_t{shape.grid.x} * shape.block.x;
    const bool fits = shape.block.x <= std::min(info.max_threads_per_block, info.max_block_x) &&
                      shape.grid.x <= info.max_grid_x && threads <= most_threads;
    const bool covers = threads >= count || shape.grid.x == info.max_grid_x || count > most_threads;
    expect(fits && covers && (threads == 0) == (count == 0),
           "the shape for {} elements is {} blocks of {} threads, where the limits are {} and {}",
           count, shape.grid.x, shape.block.x, info.max_grid_x, info.max_threads_per_block);
  }
}

CONFORMANCE_CASE(kernels, "a compiled kernel gets its arguments, and runs in stream order") {
  constexpr Word factor = 3;
  const Device device = subject.device;
  Module module = compile_affine(subject);
  const Kernel kernel = module.kernel(affine_name);
  const Buffer<Word> input = settled_buffer(device);
  Words expected = input.to_vector();
  for (Word& word : expected) {
    word = word * factor + affine_offset;
  }
  const std::uint64_t count = input.size();
  expect_write_in_stream_order<Word>(
      device, expected,
      [&](Buffer<Word>& output) {
        kernel.launch(device.launch_shape(count), output, input, factor, count);
        kernel.launch(device.launch_shape(0), output, input, Word{0}, count);
      },
      "a launch");
  expect_error(Status::invalid_argument, "asking for a kernel that is not there",
               [&] { module.kernel("plugpu_check_absent"); });
  module = Module();
  device.synchronize();
}

CONFORMANCE_CASE(kernels, "a compiler's error comes with its log") {
  compile_affine(subject);
  const std::string marker = "plugpu_check_marker";
  const std::string message =
      expect_error(Status::compile_failed, "compiling a source with an #error",
                   [&] { Module::compile(subject.device, "#error " + marker + '\n'); });
  expect(message.find(marker) != std::string::npos, "the error leaves out the log: {}", message);
}

CONFORMANCE_CASE(kernels, "a damaged binary is refused, and the device goes on") {
  subject.require(PLUGPU_EXT_MODULE);
  constexpr std::size_t junk_size = 64;
  expect_error(Status::bad_data, "loading junk as a module",
               [&] { Module::load(subject.device, std::string(junk_size, 'j')); });
  settled_buffer(subject.device);
  subject.device.synchronize();
}

}  // namespace
}  // namespace plugpu::conformance
