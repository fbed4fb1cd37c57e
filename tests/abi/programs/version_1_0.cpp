// A C++ program for version 1.0, which works the backend that it is given.

#include <plugpu/plugpu.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

#include "expect.hpp"

namespace {

// It fails to compile if the function gains a parameter, even one with a default.
[[maybe_unused]] void (*const product)(plugpu::MatrixView<float>, plugpu::MatrixView<const float>,
                                       plugpu::MatrixView<const float>, float,
                                       float) = plugpu::gemm;

plugpu::Status status_of_huge_buffer(plugpu::Device device) {
  try {
    const plugpu::Buffer<char> huge(device, SIZE_MAX / 2);
    return plugpu::Status::ok;
  } catch (const plugpu::Error& error) {
    return error.status();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  expect(argc == 2, "usage: program BACKEND");
  const plugpu::Device device = plugpu::Device::parse(argv[1]);
  const plugpu::Stream stream(device);
  const plugpu::StreamGuard on_stream(stream);
  expect(!device.name().empty() && device.memory_info().total > 0, "the device is not described");

  plugpu::Buffer<std::uint32_t> words(device, 2);
  plugpu::Buffer<std::uint32_t> on_cpu(plugpu::Device::parse("cpu:0"), words.size());
  plugpu::Generator generator(0);
  generator.bits(words);
  plugpu::copy(on_cpu, words);
  const plugpu::Event done = stream.record();
  done.synchronize();
  expect(done.is_done(), "the event is still pending");
  expect(on_cpu.to_vector() == std::vector<std::uint32_t>{0x6627e8d5, 0xe169c58d},
         "the seed gave other numbers");
  expect(status_of_huge_buffer(device) == plugpu::Status::out_of_memory, "the status is wrong");
  std::printf("%s works\n", device.to_string().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
