// What depends on the work of a lost device gets an error by every route, and nothing else does.

#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/fixture.hpp"
#include "support/child.hpp"

using namespace plugpu;
using namespace plugpu::test;

namespace {

// fake:0, whose current stream is held back until the device is lost.
struct DoomedDevice {
  DoomedDevice() { fill(values, pattern); }

  void lose() {
    fake.lose_device(0);
    gate.open();
  }

  testing::Fake fake = start_fake();
  Device device = fake.backend().device(0);
  Device peer = fake.backend().device(1);
  Stream stream{device};
  StreamGuard on_stream{stream};
  Buffer<std::uint32_t> values{device, few_words};
  Gate gate{stream};
};

bool is_lost(std::invocable auto action) {
  return status_of(action) == Status::device_lost;
}

bool cannot_be_read(const auto& buffer) {
  return is_lost([&] { return buffer.to_vector(); });
}

}  // namespace

TEST_CASE("a host function that throws hides no loss, and a loss hides no host function") {
  DoomedDevice doomed;
  const Stream consumer(cpu_device());
  consumer.enqueue([] { throw std::runtime_error("no such file"); });
  consumer.wait(doomed.stream.record());
  doomed.lose();
  CHECK(is_lost([&] { consumer.synchronize(); }));
  CHECK(status_of([&] { consumer.synchronize(); }) == Status::host_function_failed);
  CHECK_NOTHROW(consumer.synchronize());
}

TEST_CASE("no failure is dropped, however many streams have one pending") {
  constexpr std::size_t count = 1500;
  DoomedDevice doomed;
  const Event event = doomed.stream.record();
  std::vector<Stream> streams;
  for (std::size_t index = 0; index < count; ++index) {
    streams.emplace_back(cpu_device()).enqueue([] { throw std::runtime_error("no such file"); });
    streams.back().wait(event);
  }
  doomed.lose();
  std::size_t both_reported = 0;
  for (const Stream& stream : streams) {
    const bool lost = is_lost([&] { stream.synchronize(); });
    const bool thrown = status_of([&] { stream.synchronize(); }) == Status::host_function_failed;
    both_reported += lost && thrown ? 1 : 0;
  }
  CHECK(both_reported == count);
}

TEST_CASE("each event reports the host function that threw before it") {
  const Stream stream(cpu_device());
  stream.enqueue([] { throw std::runtime_error("the first"); });
  const Event first = stream.record();
  stream.enqueue([] { throw std::runtime_error("the second"); });
  const Event second = stream.record();
  REQUIRE(eventually([&] { return stream.is_done(); }));
  CHECK(contains(error_of([&] { first.synchronize(); }).what(), "the first"));
  CHECK(contains(error_of([&] { second.synchronize(); }).what(), "the second"));
}

TEST_CASE("a loss travels through the events of a healthy device to its other streams") {
  DoomedDevice doomed;
  const Stream first(cpu_device());
  const Stream second(cpu_device());
  first.wait(doomed.stream.record());
  const Event event = first.record();
  second.wait(event);
  doomed.lose();
  CHECK(is_lost([&] { second.synchronize(); }));
  CHECK(is_lost([&] { first.synchronize(); }));
  CHECK(is_lost([&] { event.synchronize(); }));
  CHECK(is_lost([&] { event.synchronize(); }));
  CHECK_NOTHROW(first.record().synchronize());
}

TEST_CASE("a loss travels to a peer of the same backend, by a wait and by a copy") {
  DoomedDevice doomed;
  const Stream waiter(doomed.peer);
  waiter.wait(doomed.stream.record());
  Buffer<std::uint32_t> copied(doomed.peer, few_words);
  copy(copied, doomed.values);
  doomed.lose();
  CHECK(is_lost([&] { waiter.synchronize(); }));
  CHECK(cannot_be_read(copied));
  CHECK(works(doomed.peer));
}

TEST_CASE("a strided copy passes a loss on, and hides none that lies in its gaps") {
  DoomedDevice doomed;
  Buffer<std::uint32_t> spoiled(cpu_device(), 3);
  const Stream stream(cpu_device());
  const StreamGuard on_stream(stream);
  copy(MatrixView(spoiled, 3, 1), MatrixView(doomed.values, 3, 1, 2));
  doomed.lose();
  CHECK(is_lost([&] { stream.synchronize(); }));
  const Words fresh{1, 2, 3};
  copy(MatrixView(spoiled, 2, 1, 2), MatrixView(fresh, 2, 1));
  CHECK(cannot_be_read(spoiled));
  copy(spoiled, fresh);
  CHECK(spoiled.to_vector() == fresh);
}

TEST_CASE("a wait for the device reports a loss once, and leaves it for other streams too") {
  DoomedDevice doomed;
  const Stream other(cpu_device());
  other.wait(doomed.stream.record());
  cpu_device().default_stream().wait(doomed.stream.record());
  doomed.lose();
  CHECK(is_lost([&] { cpu_device().synchronize(); }));
  CHECK_NOTHROW(cpu_device().synchronize());
  CHECK(works(cpu_device()));
  CHECK(is_lost([&] { other.synchronize(); }));
}

TEST_CASE("spoiled values cannot be read on any stream until they are overwritten") {
  DoomedDevice doomed;
  Buffer<std::uint32_t> all(cpu_device(), 3 * few_words);
  const auto part = [&](std::size_t index) { return all.view(index * few_words, few_words); };
  fill(all, 7U);
  copy(part(1), doomed.values);
  doomed.lose();
  CHECK(is_lost([&] { cpu_device().synchronize(); }));

  const Stream reader(cpu_device());
  const StreamGuard on_reader(reader);
  CHECK(cannot_be_read(all));
  CHECK(cannot_be_read(part(1)));
  CHECK(all_are(part(0).to_vector(), 7U));
  CHECK(all_are(part(2).to_vector(), 7U));

  fill(all.view(few_words + 1, 2), 8U);
  CHECK(all_are(all.view(few_words + 1, 2).to_vector(), 8U));
  CHECK(cannot_be_read(all.view(few_words, 1)));
  CHECK(cannot_be_read(all.view(few_words + 3, 1)));
  copy(part(1), part(0));
  CHECK(all_are(all.to_vector(), 7U));
}

TEST_CASE("spoiled values spoil a product, a reduction and a download to pinned memory") {
  DoomedDevice doomed;
  const Device cpu = cpu_device();
  Buffer<float> factor(cpu, 4);
  Buffer<float> product(cpu, 4);
  copy(factor, Buffer<float>(doomed.device, 4));
  doomed.lose();
  CHECK(is_lost([&] { cpu.synchronize(); }));

  CHECK(is_lost([&] { return norm(factor); }));
  gemm({product, 2, 2}, {factor, 2, 2}, {factor, 2, 2});
  CHECK(is_lost([&] { cpu.synchronize(); }));
  CHECK(cannot_be_read(product));

  PinnedBuffer<float> pinned(cpu, 4);
  copy(pinned, product);
  CHECK(is_lost([&] { cpu.default_stream().synchronize(); }));

  const float* address = product.data();
  product.reset();
  const Buffer<float> reused(cpu, 4);
  CHECK(reused.data() == address);
  CHECK_NOTHROW(reused.to_vector());
}

TEST_CASE("a copy that the source's loss cuts short leaves no readable rubbish") {
  const auto fake = start_fake();
  const auto source = Buffer<std::uint32_t>::zeroed(fake.backend().device(0), few_words);
  Buffer<std::uint32_t> on_cpu(cpu_device(), few_words);
  Buffer<std::uint32_t> on_peer(fake.backend().device(1), few_words);
  fake.fail("counter_wait", Status::device_lost);
  CHECK(is_lost([&] { copy(on_cpu, source); }));
  CHECK(cannot_be_read(on_cpu));
  fake.fail("stream_wait", Status::device_lost, {.nth = 2});
  CHECK(is_lost([&] { copy(on_peer, source); }));
  CHECK(cannot_be_read(on_peer));
}

TEST_CASE("one thread's report of a loss leaves what another thread has queued since") {
  DoomedDevice doomed;
  const Stream shared(cpu_device());
  shared.wait(doomed.stream.record());
  doomed.lose();
  REQUIRE(eventually([&] { return shared.is_done(); }));

  const Stream second_producer(doomed.peer);
  Gate second_gate(second_producer);
  const auto wait_again = [&](void*) { shared.wait(second_producer.record()); };
  Gate gate(shared);
  shared.enqueue([owned = std::shared_ptr<void>(nullptr, wait_again)] {});  // During the report.
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    gate.open();
  });
  CHECK(is_lost([&] { shared.synchronize(); }));
  doomed.fake.lose_device(1);
  second_gate.open();
  CHECK(is_lost([&] { shared.synchronize(); }));
}

TEST_CASE("a device does not report an old loss again after a healthy wait") {
  DoomedDevice doomed;
  const Stream consumer(cpu_device());
  consumer.wait(doomed.stream.record());
  doomed.lose();
  CHECK(is_lost([&] { cpu_device().synchronize(); }));
  const Stream healthy(doomed.peer);
  Gate gate(healthy);
  consumer.wait(healthy.record());
  gate.open();
  CHECK_NOTHROW(cpu_device().synchronize());
}

TEST_CASE("a wait during the exit ends when the producer is lost") {
  static std::function<void()> at_exit;
  CHECK(exit_code_of([]() -> int {
          static_cast<void>(std::atexit([] { at_exit(); }));
          auto* doomed = new DoomedDevice;
          auto* consumer = new Stream(cpu_device());
          consumer->wait(doomed->stream.record());
          at_exit = [=] {
            doomed->lose();
            std::_Exit(is_lost([&] { consumer->synchronize(); }) ? 0 : 1);
          };
          std::exit(2);  // NOLINT(concurrency-mt-unsafe)
        }) == 0);
}

TEST_CASE("what arrived before a device was lost stays readable") {
  DoomedDevice doomed;
  Buffer<std::uint32_t> late(cpu_device(), few_words);
  const Stream late_consumer(cpu_device());
  {
    const StreamGuard on_consumer(late_consumer);
    copy(late, doomed.values);
  }
  const Stream punctual(doomed.device);
  const StreamGuard on_punctual(punctual);
  Buffer<std::uint32_t> source(doomed.device, few_words);
  Buffer<std::uint32_t> on_cpu(cpu_device(), few_words);
  Buffer<std::uint32_t> on_peer(doomed.peer, few_words);
  fill(source, pattern);
  copy(on_cpu, source);
  copy(on_peer, source);
  punctual.synchronize();
  doomed.lose();
  CHECK(all_are(on_cpu.to_vector(), pattern));
  CHECK(all_are(on_peer.to_vector(), pattern));
  CHECK(is_lost([&] { late_consumer.synchronize(); }));
}

TEST_CASE("copies from a healthy device pass those of a lost one, and all pinned memory returns") {
  DoomedDevice doomed;
  const Stream blocked(cpu_device());
  Buffer<std::uint32_t> spoiled(cpu_device(), few_words);
  Buffer<std::uint32_t> sound(cpu_device(), few_words);
  Buffer<std::uint32_t> source(doomed.peer, few_words);
  fill(source, 1U);
  {
    const StreamGuard on_blocked(blocked);
    for (int turn = 0; turn < 8; ++turn) {
      copy(spoiled, doomed.values);
    }
    copy(PinnedBuffer<std::uint32_t>(doomed.peer, few_words), doomed.values);
  }
  Gate slow(doomed.peer.default_stream());
  copy(sound, source);
  doomed.lose();
  CHECK(is_lost([&] { blocked.synchronize(); }));
  slow.open();
  CHECK(all_are(sound.to_vector(), 1U));

  doomed.peer.trim();
  CHECK(doomed.peer.pinned_memory_stats().reserved_bytes == 0);
  CHECK(is_lost([&] { doomed.device.trim(); }));
  CHECK(doomed.device.pinned_memory_stats().reserved_bytes == 0);
}
