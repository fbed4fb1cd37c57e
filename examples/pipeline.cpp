// usage: pipeline [DEVICE...]        by default: cpu cuda hip
//
// Sends batches from the first device through the others and then to the CPU. Each stage adds its
// share of one seeded sequence. The host only queues work, and waits once, at the very end.

#include <plugpu/plugpu.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr std::uint64_t seed = 7;
constexpr std::size_t batches = 8;
constexpr std::size_t share = std::size_t{1} << 18;

// Assigning to `batch` frees the earlier stage's buffer while the copy from it is still queued.
// That is safe: memory is freed in stream order.
plugpu::Buffer<float> pass_through(std::span<const plugpu::Device> stages,
                                   plugpu::Generator& generator) {
  plugpu::Buffer<float> batch;
  for (const plugpu::Device stage : stages) {
    plugpu::Buffer<float> longer(stage, batch.size() + share);
    plugpu::copy(longer.view(0, batch.size()), batch);
    generator.normal(longer.view(batch.size(), share));
    batch = std::move(longer);
  }
  return batch;
}

void verify_on(plugpu::Device cpu, const plugpu::Buffer<float>& batch,
               std::vector<float> expected) {
  plugpu::Buffer<float> result(cpu, batch.size());
  plugpu::copy(result, batch);
  // The memory of a CPU device is ordinary memory, which a host function can read.
  cpu.current_stream().enqueue([arrived = std::move(result), wanted = std::move(expected)] {
    if (!std::equal(wanted.begin(), wanted.end(), arrived.data())) {
      throw std::runtime_error("a batch arrived with wrong values");
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) {
    names = {"cpu", "cuda", "hip"};
  }
  const plugpu::Device cpu = plugpu::Device::parse("cpu");

  std::vector<plugpu::Device> stages;
  std::vector<plugpu::Stream> streams;
  for (const std::string& name : names) {
    stages.push_back(plugpu::Device::parse(name));
    streams.emplace_back(stages.back());
  }
  const plugpu::MultiStreamGuard on_streams(streams);

  plugpu::Generator generator(seed);
  for (std::size_t batch = 0; batch < batches; ++batch) {
    std::vector<float> expected(stages.size() * share);
    generator.snapshot().normal(expected);
    verify_on(cpu, pass_through(stages, generator), std::move(expected));
  }
  cpu.current_stream().synchronize();

  for (const plugpu::Device stage : stages) {
    std::cout << stage << " -> ";
  }
  std::cout << cpu << ": all " << batches << " batches are right\n";
  return EXIT_SUCCESS;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
