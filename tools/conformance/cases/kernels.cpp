#include <plugpu/abi/ext/module.h>

#include <algorithm>
#include <array>

#include "conformance/affine.hpp"
#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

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
  const Words expected = affine_of(input.to_vector(), factor);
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

// Cut down to 32 bits, this grid would be one block, which leaves most elements out.
CONFORMANCE_CASE(kernels, "a grid of over 2^32 threads runs in full, or is refused") {
  constexpr Word factor = 3;
  constexpr unsigned threads = 256;
  constexpr unsigned blocks = (1U << 24) + 1;
  const Module module = compile_affine(subject);
  const Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  Words expected = output.to_vector();
  try {
    module.kernel(affine_name)
        .launch({{blocks}, {threads}}, output, input, factor, std::uint64_t{input.size()});
    expected = affine_of(input.to_vector(), factor);
  } catch (const Error& error) {
    expect(error.status() == Status::invalid_argument, "a grid that is too large gave: {}",
           error.what());
  }
  expect_same(output.to_vector(), expected, "after a launch of over 2^32 threads");
}

CONFORMANCE_CASE(kernels, "a block past its launch bounds is refused, and the device goes on") {
  constexpr Word factor = 3;
  constexpr unsigned most_threads = 64;
  constexpr unsigned blocks = usual_count / most_threads + 1;
  const Module module = compile_affine(subject, most_threads);
  const Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  const auto launch = [&](unsigned threads) {
    module.kernel(affine_name)
        .launch({{blocks}, {threads}}, output, input, factor, std::uint64_t{input.size()});
  };
  expect_error(Status::invalid_argument, "launching a block that is too large",
               [&] { launch(2 * most_threads); });
  launch(most_threads);
  expect_same(output.to_vector(), affine_of(input.to_vector(), factor),
              "after a launch that followed a refused one");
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
