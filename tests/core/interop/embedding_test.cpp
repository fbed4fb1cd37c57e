// The code of docs/embedding.md.

#include <cmath>

#include "core/interop/fixtures.hpp"

namespace plugpu::test {
namespace {

void draw_noise(plugpu::Device device, void* my_stream, float* my_memory, std::size_t count) {
  const plugpu::Stream stream = plugpu::Stream::adopt(device, my_stream);
  const plugpu::StreamGuard on_stream(stream);
  plugpu::Generator(42).normal(plugpu::BufferView(device, my_memory, count));
}

DLManagedTensorVersioned* make_matrix(plugpu::Device device, plugpu::StreamView consumer) {
  plugpu::Buffer<float> matrix(device, 6);
  plugpu::fill(matrix, 1.5F);
  return plugpu::to_dlpack(matrix, consumer, {2, 3});
}

double length_of(DLManagedTensorVersioned* managed) {
  const plugpu::ImportedTensor tensor(managed);
  return plugpu::norm(tensor.view<const float>());
}

TEST_CASE("plugpu works on a host's own stream and memory, and leaves both to it") {
  const Device cpu = Device::parse("cpu");
  const Stream hosts(cpu);
  std::vector<float> values(100);
  {
    const Gate gate(hosts);
    draw_noise(cpu, hosts.native(), values.data(), values.size());
    CHECK(values == std::vector<float>(100));
  }
  hosts.synchronize();

  std::vector<float> expected(100);
  Generator(42).normal(expected);
  CHECK(values == expected);
}

TEST_CASE("a matrix goes out and comes back through DLPack") {
  const Device cpu = Device::parse("cpu");
  CHECK(length_of(make_matrix(cpu, cpu.current_stream())) == std::sqrt(6 * 1.5 * 1.5));
  CHECK_FALSE(holds_memory(cpu));
}

}  // namespace
}  // namespace plugpu::test
