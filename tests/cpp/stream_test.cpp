#include <unordered_set>
#include <utility>

#include "machine.hpp"

namespace plugpu::test {

TEST_CASE_METHOD(Machine, "streams and views compare in every mix") {
  const Stream stream(cpu.device(0));
  const Stream other(cpu.device(0));
  const StreamView view = stream;
  CHECK(stream == view);
  CHECK(view == stream);
  CHECK(stream != other);
  CHECK(other != view);
  CHECK(cpu.device(0).default_stream() != cpu.device(1).default_stream());
  CHECK(std::unordered_set<StreamView>{stream, view, other}.size() == 2);
}

TEST_CASE_METHOD(Machine, "a move keeps the stream alive, and leaves an owner that gives errors") {
  Stream source(cpu.device(1));
  const StreamView view = source;
  const Stream target = std::move(source);
  CHECK(view.device() == cpu.device(1));
  CHECK(target == view);

  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  CHECK(!source);
  CHECK(status_of([&] { source.synchronize(); }) == Status::invalid_handle);
  CHECK(status_of([&] { source.record(); }) == Status::invalid_handle);
  CHECK(status_of([&] { const StreamGuard guard(source); }) == Status::invalid_handle);
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_CASE_METHOD(Machine, "assigning to a stream destroys the old one, unless it is the same") {
  Stream stream(cpu.device(0));
  const StreamView old = stream;
  Stream& same = stream;
  stream = std::move(same);
  CHECK(old.is_done());
  stream = Stream(cpu.device(1));
  CHECK(status_of([&] { old.is_done(); }) == Status::invalid_handle);
  CHECK(stream.device() == cpu.device(1));
}

TEST_CASE_METHOD(Machine, "a stream takes its priority, and a pooled one too") {
  CHECK(Stream(fake.device(0)).priority() == 0);
  CHECK(Stream(fake.device(0), 100).priority() == fake.device(0).info().highest_priority);
  CHECK(fake.device(1).pooled_stream(1).priority() == 1);
}

TEST_CASE_METHOD(Machine, "an adopted stream stays its owner's") {
  struct VendorStream;
  const Stream owner(fake.device(1));
  auto* native = owner.native<VendorStream*>();
  CHECK(Stream::adopt(fake.device(1), native).native() == native);
  bool ran = false;
  owner.enqueue([&] { ran = true; });
  owner.synchronize();
  CHECK(ran);
}

TEST_CASE_METHOD(Machine, "an event records on the current stream unless another is named") {
  const Stream held(cpu.device(1));
  const Stream idle(cpu.device(1));
  Gate gate(held);
  const StreamGuard on_held(held);

  Event event(cpu.device(1));
  CHECK(event.is_done());
  event.record();
  CHECK(!event.is_done());
  event.record(idle);
  event.synchronize();
  CHECK(!held.is_done());
  CHECK(event.device() == cpu.device(1));
}

TEST_CASE_METHOD(Machine, "a stream can wait for a temporary event of another backend") {
  const Stream producer(cpu.device(1));
  const Stream consumer(fake.device(0));
  int value = 0;
  int seen = 0;
  Gate gate(producer);
  producer.enqueue([&] { value = 1; });
  consumer.wait(producer.record());
  consumer.enqueue([&] { seen = value; });
  CHECK(!consumer.is_done());
  gate.open();
  consumer.synchronize();
  CHECK(seen == 1);
}

TEST_CASE_METHOD(Machine, "only timed events measure time") {
  Event start = Event::timed(cpu.device(0));
  Event end = Event::timed(cpu.device(0));
  start.record();
  end.record();
  CHECK(elapsed_milliseconds(start, end) >= 0);
  CHECK_THROWS_AS(elapsed_milliseconds(start, cpu.current_stream().record()), Error);
}

TEST_CASE_METHOD(Machine, "empty owners give errors") {
  CHECK(status_of([] { Event().synchronize(); }) == Status::invalid_handle);
  CHECK(status_of([] { Event().record(); }) == Status::invalid_handle);
  CHECK(status_of([&] { cpu.current_stream().wait(Event()); }) == Status::invalid_handle);
  CHECK(status_of([] { Graph().launch(); }) == Status::invalid_handle);
  CHECK(status_of([] { Kernel().launch({}, 1); }) == Status::invalid_handle);
  const Module module;
  CHECK(status_of([&] { module.kernel("any"); }) == Status::invalid_handle);
}

}  // namespace plugpu::test
