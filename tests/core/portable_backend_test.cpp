// The core over a backend that is not like CUDA: the fake, acting as OpenCL does.

#include <bit>

#include "core/fixture.hpp"

namespace plugpu::test {
namespace {

std::uintptr_t address_of(const void* pointer) {
  return std::bit_cast<std::uintptr_t>(pointer);
}

// A stream that the core takes for the program's, as it never gave out that handle.
void* unexposed_handle_of(const testing::Fake& fake, const Stream& stream) {
  stream.enqueue([] {});
  const auto calls = fake.calls();
  const auto call = std::find_if(calls.rbegin(), calls.rend(), [](const testing::FakeCall& one) {
    return one.entry == "host_function_enqueue";
  });
  return std::bit_cast<void*>(~address_of(call->stream));
}

}  // namespace

TEST_CASE("a device says what kind it is") {
  const Device device = start_portable_fake().backend().device(0);
  CHECK(device.info().kind == PLUGPU_DEVICE_KIND_GPU);
  CHECK(cpu_device().info().kind == PLUGPU_DEVICE_KIND_CPU);
  CHECK(cpu_device().info().alignment == 256);
  CHECK_FALSE(device.backend().is_accelerator());
}

TEST_CASE("unknown free memory is left out of listings, and is otherwise an upper bound") {
  set_env("PLUGPU_FAKE_MEMORY", std::to_string(64 * mib));
  const Device device = start_portable_fake().backend().device(0);
  CHECK_FALSE(device.peek_memory_info());
  CHECK(device.memory_info().free == 64 * mib);
  std::vector<Buffer<char>> quarters;
  for (std::size_t quarter = 1; quarter <= 4; ++quarter) {
    quarters.emplace_back(device, 16 * mib);
    CHECK(device.memory_info().free == (4 - quarter) * 16 * mib);
  }
  const Error error = error_of([&] { Buffer<char>(device, 1).reset(); });
  INFO(error.what());
  CHECK(error.status() == Status::out_of_memory);
  CHECK(contains(error.what(), "at most 0"));
}

TEST_CASE("no segment is over the largest allocation, and a larger request says so at once") {
  constexpr std::size_t largest = 3 * mib + 512;
  set_env("PLUGPU_FAKE_MEMORY", std::to_string(4 * largest));
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  REQUIRE(device.info().max_allocation == largest);
  for (const std::size_t size : {kib, 2 * mib, largest - 1, largest}) {
    CHECK(Buffer<char>::zeroed(device, size).to_vector() == std::vector<char>(size));
  }

  fake.reset();
  const Error error = error_of([&] { Buffer<char>(device, largest + 1).reset(); });
  INFO(error.what());
  CHECK(error.status() == Status::out_of_memory);
  CHECK(contains(error.what(), "in one allocation"));
  CHECK(fake.count("allocate") + fake.count("deallocate") == 0);
}

TEST_CASE("every buffer starts at a multiple of the device's alignment within its handle") {
  const Device device = start_portable_fake().backend().device(0);
  std::vector<Buffer<char>> buffers;
  for (std::size_t size = 1; size < 4 * mib; size = size * 3 + 255) {
    for (int copies = 0; copies < 3; ++copies) {
      const NativeMemory memory = buffers.emplace_back(device, size).native();
      CHECK(memory.offset % 512 == 0);
      CHECK(~address_of(memory.handle) + memory.offset == address_of(buffers.back().data()));
    }
    buffers.erase(buffers.end() - 2);
  }
}

TEST_CASE("native memory is a handle and an offset, or the address where there are no handles") {
  const Backend backend = start_portable_fake().backend();
  Buffer<float> values(backend.device(0), 100);
  CHECK(values.view(7, 1).native().handle == values.native().handle);
  CHECK(values.view(7, 1).native().offset == values.native().offset + 7 * sizeof(float));
  CHECK(status_of([&] { BufferView(backend.device(1), values.data(), 1).native(); }) ==
        Status::wrong_device);
  const BufferView<float> stale = values;
  values.reset();
  CHECK(status_of([&] { stale.native(); }) == Status::invalid_handle);

  const Buffer<float> plain(cpu_device(), 100);
  CHECK(plain.native().handle == plain.data());
  CHECK(plain.native().offset == 0);
}

TEST_CASE("pinned buffers are the plugin's host memory, and go back to it") {
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  const auto source = Buffer<std::uint32_t>::from(device, counting(few_words));
  PinnedBuffer<std::uint32_t> pinned(device, few_words);
  CHECK(fake.count("host_memory_allocate") == 1);
  Gate gate(device.current_stream());
  copy(pinned, source);
  gate.open();
  device.synchronize();
  CHECK(Words(pinned.begin(), pinned.end()) == counting(few_words));
  CHECK(Buffer<std::uint32_t>::from(cpu_device(), pinned).to_vector() == counting(few_words));

  pinned.reset();
  cpu_device().synchronize();
  device.trim();
  CHECK(fake.count("host_memory_deallocate") == 1);
}

TEST_CASE("the core takes pages of its own where the plugin gives no host memory") {
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  fake.fail("host_memory_allocate", Status::out_of_memory, {.times = fake.always});
  CHECK(status_of([&] { PinnedBuffer<char>(device, 1).reset(); }) == Status::out_of_memory);
  fake.reset();
  fake.fail("host_memory_allocate", Status::unsupported);
  PinnedBuffer<char>(device, 1).reset();
  device.trim();
  CHECK(fake.count("host_memory_deallocate") == 0);
}

TEST_CASE("large copies with ordinary memory and other backends go through the plugin's memory") {
  set_env("PLUGPU_THREADS", "2");
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  const Words words = counting(2 * mib + 1);
  const auto there = Buffer<std::uint32_t>::from(device, words);
  CHECK(fake.count("host_memory_allocate") > 0);
  CHECK(there.to_vector() == words);

  device.trim();
  fake.reset();
  Buffer<std::uint32_t> back(cpu_device(), words.size());
  copy(back, there);
  CHECK(fake.count("host_memory_allocate") > 0);
  CHECK(back.to_vector() == words);
}

TEST_CASE("a plugin gives the native handles of streams and events, and so learns of them") {
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  const Stream stream(device);
  const Event event = stream.record();
  CHECK(fake.count("interop_expose_stream") + fake.count("interop_expose_event") == 0);

  void* native = stream.native<void*>();
  CHECK(address_of(native) == ~address_of(fake.calls().back().stream));
  CHECK(Stream::adopt(device, native).native<void*>() == native);
  CHECK(fake.count("interop_release_stream") == fake.count("interop_check_stream"));
  REQUIRE(device.default_stream().native<void*>() != nullptr);
  CHECK(Stream::adopt(device, device.default_stream().native<void*>()) == device.default_stream());
  CHECK(event.native<void*>() != nullptr);
  CHECK(fake.count("interop_expose_event") == 1);
}

TEST_CASE("a plugin is told each time an adopted stream is let go, and sees it no more") {
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  const Stream owner(device);
  void* native = unexposed_handle_of(fake, owner);
  owner.synchronize();

  Stream first = Stream::adopt(device, native);
  Stream second = Stream::adopt(device, native);
  Buffer<std::uint32_t> words;
  {
    const StreamGuard guard(first);
    words = Buffer<std::uint32_t>::zeroed(device, few_words);
  }
  first = Stream();
  CHECK(fake.count("interop_release_stream") == 1);
  second = Stream();
  CHECK(fake.count("interop_release_stream") == 2);

  owner.synchronize();
  fake.reset();
  CHECK(all_are(words.to_vector(), 0));
  words.reset();
  device.trim();
  for (const testing::FakeCall& call : fake.calls()) {
    CHECK(address_of(call.stream) != ~address_of(native));
  }
}

TEST_CASE("host functions stand in for counters, so a wait across backends holds no caller") {
  const Device device = start_portable_fake().backend().device(0);
  for (const auto& [from, to] : {std::pair(device, cpu_device()), {cpu_device(), device}}) {
    const Stream producer(from);
    const Stream consumer(to);
    std::atomic<bool> produced{false};
    std::atomic<bool> was_in_order{false};
    Gate gate(producer);
    producer.enqueue([&] { produced = true; });
    consumer.wait(producer.record());
    consumer.enqueue([&] { was_in_order = produced.load(); });
    CHECK_FALSE(consumer.is_done());
    gate.open();
    consumer.synchronize();
    CHECK(was_in_order);
  }
}

TEST_CASE("a stream that waits through host functions learns that the producer is lost") {
  const testing::Fake fake = start_portable_fake();
  const Stream producer(fake.backend().device(0));
  const Stream consumer(cpu_device());
  Gate gate(producer);
  consumer.wait(producer.record());
  fake.lose_device(0);
  gate.open();
  CHECK(status_of([&] { consumer.synchronize(); }) == Status::device_lost);
  CHECK(works(cpu_device()));
}

TEST_CASE("a device has access to itself and to the peers that its plugin names") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  CHECK(device.can_access_peer(device));
  CHECK(device.can_access_peer(fake.backend().device(1)));
  CHECK_FALSE(device.can_access_peer(cpu_device()));
  CHECK_FALSE(cpu_device().can_access_peer(device));
  fake.fail("can_access_peer", Status::unsupported);
  CHECK_FALSE(device.can_access_peer(fake.backend().device(1)));
  CHECK(plugpu_device_can_access_peer(device.handle(), device.handle(), nullptr) ==
        PLUGPU_INVALID_ARGUMENT);
}

}  // namespace plugpu::test
