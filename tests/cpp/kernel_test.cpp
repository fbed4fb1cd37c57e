#include <dlfcn.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {
namespace {

// The simulated driver runs no code, but knows this kernel by name: out = in * factor + 7.
constexpr const char* affine_source = R"(
extern "C" __global__ void plugpu_check_affine(unsigned* out, const unsigned* in, unsigned factor,
                                               unsigned long long count);)";

// The plugin takes a copy of a library that the process already holds.
Device simulated_gpu() {
  for (const char* library : {"/libcuda.so.1", "/libnvrtc.so.13"}) {
    REQUIRE(dlopen((built("STANDIN_CUDA_FOLDER") + library).c_str(), RTLD_NOW) != nullptr);
  }
  return Device::parse("cuda:1");
}

struct Affine {
  Device device = simulated_gpu();
  Module module = Module::compile(device, affine_source);
  Kernel kernel = module.kernel("plugpu_check_affine");
  std::uint64_t count = 2;
  LaunchShape shape = device.launch_shape(count);
  Buffer<unsigned> values = Buffer<unsigned>::from(device, {1, 2, 3});
};

}  // namespace

TEST_CASE_METHOD(Affine, "a launch passes buffers, views and pinned buffers as pointers") {
  PinnedBuffer<unsigned> pinned(device, count);
  kernel.launch(shape, pinned, values.view(1, 2), 10U, count);
  kernel.launch(shape, values, values.data(), 2U, count);
  CHECK(values.to_vector() == std::vector{9U, 11U, 3U});
  CHECK(pinned[1] == 37);
  CHECK(kernel.device() == device);
}

TEST_CASE_METHOD(Affine, "a launch converts no argument, and checks those that are memory") {
  CHECK(status_of([&] { kernel.launch(shape, values, values, 2U, 2); }) ==
        Status::invalid_argument);
  const Buffer<unsigned> elsewhere(Device::parse("cpu"), count);
  CHECK(status_of([&] { kernel.launch(shape, values, elsewhere, 2U, count); }) ==
        Status::wrong_device);
  module = Module();
  CHECK(status_of([&] { kernel.launch(shape, values, values, 2U, count); }) ==
        Status::invalid_handle);
}

TEST_CASE_METHOD(Affine, "a capture whose body throws drops the work and frees the stream") {
  device.synchronize();
  const Stream stream(device);
  const auto launch = [&] { kernel.launch(shape, values, values, 1U, count); };
  const auto launch_and_throw = [&] {
    launch();
    throw std::logic_error("from the body");
  };
  CHECK_THROWS_AS(Graph::capture(stream, launch_and_throw), std::logic_error);
  CHECK(!stream.is_capturing());
  CHECK(device.current_stream() == device.default_stream());

  Graph::capture(stream, launch).launch();
  CHECK(values.to_vector() == std::vector{8U, 9U, 3U});
}

}  // namespace plugpu::test
