#include <array>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

CONFORMANCE_CASE(guards, "a device guard restores, even if the body switched devices or threw") {
  const Device outer = subject.find_sibling().value_or(subject.device);
  outer.make_current();
  {
    const DeviceGuard guard(subject.device);
    expect_current(subject.device, "inside a guard");
    expect(guard.original() == outer, "the guard found {} current, not {}",
           guard.original().to_string(), outer.to_string());
    {
      const DeviceGuard nested(outer);
      expect_current(outer, "inside a nested guard");
    }
    expect_current(subject.device, "after a nested guard");
  }
  expect_current(outer, "after a guard");
  expect_error(Status::invalid_device, "setting device -1", [&] {
    const DeviceGuard guard(outer);
    subject.device.make_current();
    subject.backend().set_device(-1);
  });
  expect_current(outer, "after a guard whose body switched devices and threw");
}

CONFORMANCE_CASE(guards, "a guard that is pointed elsewhere keeps its first original") {
  const Device first = subject.backend().device(0);
  const Device other = subject.not_the_first();
  {
    DeviceGuard guard(other);
    guard.set(first);
    expect_current(first, "after a guard was pointed elsewhere");
    guard.set(other);
    expect_current(other, "after a guard was pointed back");
    expect(guard.original() == first, "the guard's original became {}",
           guard.original().to_string());
  }
  expect_current(first, "after a guard on a thread that had set no device");
}

CONFORMANCE_CASE(guards, "a stream guard sets the stream and its device, for its thread alone") {
  const Device device = subject.device;
  const Device outer = subject.find_sibling().value_or(device);
  const Stream stream(device);
  const auto expect_stream = [&](StreamView expected, const char* when) {
    expect(device.current_stream() == expected, "{}, the wrong stream is current", when);
  };
  outer.make_current();
  {
    const StreamGuard guard(stream);
    expect_current(device, "inside a stream guard");
    expect_stream(stream, "inside a stream guard");
    on_threads(1, [&](std::size_t) { expect_stream(device.default_stream(), "on a new thread"); });
  }
  expect_current(outer, "after a stream guard");
  expect_stream(device.default_stream(), "after a stream guard");
  {
    const MultiStreamGuard guard({outer.default_stream(), stream});
    expect_current(outer, "inside a guard over several streams");
    expect_stream(stream, "inside a guard over several streams");
  }
  expect_stream(device.default_stream(), "after a guard over several streams");
}

CONFORMANCE_CASE(guards, "guards on several threads do not disturb each other") {
  constexpr std::size_t threads = 4;
  constexpr int rounds = 1000;
  const std::array pair{subject.device, subject.sibling()};
  on_threads(threads, [&](std::size_t thread) {
    const Device home = pair.at(thread % pair.size());
    const Device away = pair.at((thread + 1) % pair.size());
    home.make_current();
    for (int round = 0; round < rounds; ++round) {
      {
        const DeviceGuard guard(away);
        expect_current(away, "inside a guard, with other threads busy");
      }
      expect_current(home, "after a guard, with other threads busy");
    }
  });
}

}  // namespace
}  // namespace plugpu::conformance
