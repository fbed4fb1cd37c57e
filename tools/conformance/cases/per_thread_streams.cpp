#include <optional>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

void on_another_thread(const std::function<void()>& body) {
  on_threads(1, [&](std::size_t /*index*/) { body(); });
}

CONFORMANCE_CASE(streams, "each thread has a stream of its own, which waits for no other's") {
  const Device device = subject.device;
  const StreamView mine = device.per_thread_stream();
  expect(mine == device.per_thread_stream(), "a thread's stream changed between two calls");
  const Words sent = sample();
  const Buffer<Word> source = Buffer<Word>::from(device, sent);
  Buffer<Word> late = settled_buffer(device);
  PinnedBuffer<Word> seen(device, sent.size());
  LateWrite<Word> write(mine, late, sent);
  write.gate().require_hold();
  on_another_thread([&] {
    const StreamView theirs = device.per_thread_stream();
    expect(theirs != mine, "two threads have one per-thread stream");
    expect_error(Status::invalid_state, "using another thread's stream",
                 [&] { mine.synchronize(); });
    copy_on(theirs, seen, source);
    theirs.synchronize();
    write.gate().expect_not_awaited("a copy on another thread's stream");
  });
  expect_same(seen, sent, "after a copy on a per-thread stream");
  write.gate().open_soon();
  expect_same(read_on(mine, late), sent, "after a wait for a busy per-thread stream");
}

CONFORMANCE_CASE(streams, "memory that a per-thread stream reuses is safe on another thread") {
  const Device device = subject.device;
  const StreamView mine = device.per_thread_stream();
  const StreamGuard on_stream(mine);
  const Words sent = sample();
  const Buffer<Word> source = Buffer<Word>::from(device, sent);
  Buffer<Word> first = settled_buffer(device);
  LateWrite<Word> last_owner(mine, first, sample());
  last_owner.gate().open_soon();
  first.reset();
  Buffer<Word> second(device, usual_count);
  on_another_thread([&] {
    copy_on(device.per_thread_stream(), second, source);
    device.per_thread_stream().synchronize();
  });
  expect_same(second.to_vector(), sent, "after another thread wrote to reused memory");
}

CONFORMANCE_CASE(streams, "the work of a per-thread stream outlives its thread") {
  const Device device = subject.device;
  const Words sent = sample();
  Buffer<Word> source = settled_buffer(device);
  Buffer<Word> result = settled_buffer(device);
  const Stream producer(device);
  LateWrite<Word> write(producer, source, sent);
  const Event written = producer.record();
  std::optional<Event> copied;
  on_another_thread([&] {
    const StreamView theirs = device.per_thread_stream();
    theirs.wait(written);
    copy_on(theirs, result, source);
    copied = theirs.record();
    write.gate().open_soon();  // A vendor may wait for the stream as the thread ends.
  });
  source.reset();
  const Buffer<Word> successor = Buffer<Word>::zeroed(device, usual_count);
  device.current_stream().wait(copied.value());
  expect_same(result.to_vector(), sent, "after a copy whose thread had ended");
}

}  // namespace
}  // namespace plugpu::conformance
