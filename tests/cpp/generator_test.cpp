#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {
namespace {

std::vector<std::uint32_t> next_words(Generator& generator, Device device, std::size_t count) {
  Buffer<std::uint32_t> words(device, count);
  generator.bits(words);
  return words.to_vector();
}

}  // namespace

TEST_CASE_METHOD(Machine, "a copy of a seeded generator replays") {
  Generator generator(42, 7);
  Generator replay = generator;
  const std::vector<std::uint32_t> published{0x67ee6f2c, 0xe55410cc, 0x6c7eca35};
  CHECK(next_words(generator, cpu.device(0), 3) == published);
  CHECK(generator.offset() == 3);
  CHECK(next_words(replay, fake.device(0), 3) == published);
}

TEST_CASE_METHOD(Machine, "a copy of a default generator shares, and its snapshot does not") {
  const Device device = cpu.device(1);
  cpu.manual_seed_all(42);
  Buffer<float> values(device, 5);
  auto handle = device.default_generator();
  Generator snapshot = handle.snapshot();

  device.default_generator().uniform(values);
  CHECK(handle.state() == Generator::State{42, 0, 5});
  CHECK(cpu.device(0).default_generator().offset() == 0);

  std::vector<float> replayed(5);
  snapshot.uniform(replayed);
  CHECK(replayed == values.to_vector());
  CHECK(handle.offset() == 5);
}

TEST_CASE_METHOD(Machine, "manual_seed reaches the current device alone") {
  const DeviceGuard guard(cpu.device(2));
  cpu.manual_seed(9);
  CHECK(cpu.device(2).default_generator().seed() == 9);
  CHECK(cpu.device(0).default_generator().seed() == 0);
}

TEST_CASE_METHOD(Machine, "each setter changes its own part of the state") {
  Generator generator(1);
  generator.set_offset(10);
  generator.set_subsequence(3);
  generator.skip(5);
  CHECK(generator.state() == Generator::State{1, 3, 15});
  CHECK(generator.subsequence() == 3);
  generator.manual_seed(2);
  CHECK(generator.state() == Generator::State{2, 0, 0});
  const std::uint64_t chosen = generator.seed_from_entropy();
  CHECK(generator.seed() == chosen);
}

TEST_CASE_METHOD(Machine, "draws take their parameters on the host and on a device alike") {
  Buffer<float> buffer(fake.device(0), 200);
  std::vector<float> ranged(100);
  std::vector<float> shifted(100);
  Generator on_device(5);
  Generator on_host(5);
  on_device.uniform(buffer.view(0, 100), -3.0F, -2.0F);
  on_device.normal(buffer.view(100, 100), 100.0F, 0.5F);
  on_host.uniform(ranged, -3.0F, -2.0F);
  on_host.normal(shifted, 100.0F, 0.5F);

  CHECK(buffer.view(0, 100).to_vector() == ranged);
  CHECK(buffer.view(100, 100).to_vector() == shifted);
  CHECK(std::all_of(ranged.begin(), ranged.end(), [](float x) { return x >= -3 && x < -2; }));
  CHECK(std::all_of(shifted.begin(), shifted.end(), [](float x) { return x > 95 && x < 105; }));
}

TEST_CASE_METHOD(Machine, "saved state loads, and damaged state changes nothing") {
  Generator saved(3, 4);
  saved.set_offset(5);
  std::vector<std::byte> bytes = saved.save();
  cpu.device(0).default_generator().load(bytes);
  CHECK(cpu.device(0).default_generator().state() == saved.state());

  Generator other(6);
  bytes.back() ^= std::byte{1};
  CHECK(status_of([&] { other.load(bytes); }) == Status::bad_data);
  CHECK(other.state() == Generator::State{6, 0, 0});
}

}  // namespace plugpu::test
