#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

CONFORMANCE_CASE(current_device, "it is the one that was set last") {
  const Device first = subject.backend().device(0);
  expect_current(first, "at the start");
  for (const Device device : {subject.device, subject.find_sibling().value_or(first), first}) {
    device.make_current();
    expect_current(device, "after it was set");
    expect_error(Status::invalid_device, "setting device -1",
                 [&] { subject.backend().set_device(-1); });
    expect_current(device, "after a bad index was refused");
  }
}

CONFORMANCE_CASE(current_device, "a new thread is on device 0") {
  subject.not_the_first().make_current();
  on_threads(1,
             [&](std::size_t) { expect_current(subject.backend().device(0), "on a new thread"); });
}

CONFORMANCE_CASE(current_device, "each thread has its own") {
  const Device other = subject.sibling();
  subject.device.make_current();
  on_threads(1, [&](std::size_t) {
    other.make_current();
    expect_current(other, "after a second thread set it");
  });
  expect_current(subject.device, "after another thread changed its own");
}

CONFORMANCE_CASE(current_device, "queries and work on another device leave it alone") {
  const Device home = subject.sibling();
  const Device away = subject.device;
  home.make_current();
  const auto after = [&](const char* step) {
    expect_current(home, fmt::format("after {} on {}", step, away.to_string()));
  };
  away.info();
  away.memory_info();
  after("queries");
  Stream stream(away);
  stream.make_current();
  after("making a stream");
  Buffer<float> values = Buffer<float>::from(away, sample_floats());
  after("an allocation and a copy");
  expect_error(Status::out_of_memory, "a huge allocation",
               [&] { Buffer<Byte>(away, too_many_bytes); });
  after("an allocation that failed");
  fill(values, 1.0F);
  Generator(1).uniform(values);
  norm(values);
  after("a fill, a draw and a norm");
  const Event event = stream.record();
  away.default_stream().wait(event);
  event.is_done();
  event.synchronize();
  after("using an event");
  stream.enqueue([] {});
  stream.is_done();
  stream.synchronize();
  after("a host function");
  away.default_stream().make_current();
  values.reset();
  stream = Stream();
  away.trim();
  after("freeing everything");
}

}  // namespace
}  // namespace plugpu::conformance
