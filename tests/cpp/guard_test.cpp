#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {

TEST_CASE_METHOD(Machine, "nested device guards each restore what they found") {
  {
    const DeviceGuard outer(cpu.device(1));
    {
      const DeviceGuard inner(cpu.device(2));
      CHECK(inner.original() == cpu.device(1));
      CHECK(inner.current() == cpu.device(2));
      CHECK(cpu.current_device() == cpu.device(2));
    }
    CHECK(cpu.current_device() == cpu.device(1));
  }
  CHECK(cpu.current_device() == cpu.device(0));
}

TEST_CASE_METHOD(Machine, "a guard restores the device after the body changed it") {
  cpu.set_device(1);
  for (const Device guarded : cpu.devices()) {
    {
      const DeviceGuard guard(guarded);
      cpu.set_device(2);
    }
    CHECK(cpu.current_device().index() == 1);
  }
}

TEST_CASE_METHOD(Machine, "guards restore when the body throws") {
  const Stream stream(cpu.device(2));
  const Stream other(fake.device(1));
  const auto body = [&] {
    const DeviceGuard on_device(fake.device(1));
    const StreamGuard on_stream(stream);
    const MultiStreamGuard on_streams({other});
    throw std::runtime_error("from the body");
  };
  CHECK_THROWS_AS(body(), std::runtime_error);
  CHECK(cpu.current_device().index() == 0);
  CHECK(fake.current_device().index() == 0);
  CHECK(cpu.device(2).current_stream() == cpu.device(2).default_stream());
  CHECK(fake.device(1).current_stream() == fake.device(1).default_stream());
}

TEST_CASE_METHOD(Machine, "a guard that moves to another backend keeps its first original") {
  cpu.set_device(1);
  {
    DeviceGuard guard(cpu.device(2));
    guard.set(fake.device(1));
    CHECK(guard.original() == cpu.device(1));
    CHECK(guard.current() == fake.device(1));
    CHECK(cpu.current_device().index() == 1);
    CHECK(fake.current_device().index() == 1);
  }
  CHECK(cpu.current_device().index() == 1);
  CHECK(fake.current_device().index() == 0);
}

TEST_CASE_METHOD(Machine, "a guard that cannot be pointed elsewhere stays as it was") {
  const Device target = fake.device(1);
  {
    DeviceGuard guard(cpu.device(2));
    fail_next("exchange_device", PLUGPU_VENDOR_ERROR);
    CHECK(status_of([&] { guard.set(target); }) == Status::vendor_error);
    CHECK(guard.current() == cpu.device(2));
    CHECK(cpu.current_device().index() == 2);
  }
  CHECK(cpu.current_device().index() == 0);
  CHECK(fake.current_device().index() == 0);
}

TEST_CASE_METHOD(Machine, "a restore that fails does not throw") {
  std::optional<DeviceGuard> guard(fake.device(1));
  fail_next("restore_device", PLUGPU_VENDOR_ERROR);
  guard.reset();
  CHECK(fake.current_device().index() == 1);
}

TEST_CASE_METHOD(Machine, "a stream guard sets the device too, and make_current does not") {
  const Device device = cpu.device(1);
  const Stream first(device);
  const Stream second(device);
  first.make_current();
  CHECK(cpu.current_device().index() == 0);
  {
    const StreamGuard guard(second);
    CHECK(cpu.current_stream() == second);
    CHECK(guard.current() == second);
    CHECK(guard.current_device() == device);
    CHECK(guard.original() == cpu.device(0).default_stream());
    CHECK(guard.original_device() == cpu.device(0));
    device.default_stream().make_current();
    cpu.set_device(2);
  }
  CHECK(device.current_stream() == first);
  CHECK(cpu.current_device().index() == 0);
}

TEST_CASE_METHOD(Machine, "a stream guard that moves to another backend restores what it leaves") {
  const Stream first(cpu.device(1));
  const Stream second(fake.device(1));
  {
    StreamGuard guard(first);
    guard.set(second);
    CHECK(cpu.device(1).current_stream() == cpu.device(1).default_stream());
    CHECK(cpu.current_device().index() == 0);
    CHECK(fake.current_stream() == second);
    CHECK(guard.original() == cpu.device(0).default_stream());
  }
  CHECK(fake.current_device().index() == 0);
  CHECK(fake.device(1).current_stream() == fake.device(1).default_stream());
}

TEST_CASE_METHOD(Machine, "an optional guard without a target restores nothing") {
  {
    const OptionalDeviceGuard device_guard(std::nullopt);
    const OptionalStreamGuard stream_guard;
    CHECK(!device_guard.original());
    CHECK(!stream_guard.current());
    cpu.set_device(1);
  }
  CHECK(cpu.current_device().index() == 1);
}

TEST_CASE_METHOD(Machine, "an optional guard remembers the moment of its first target") {
  OptionalDeviceGuard guard;
  cpu.set_device(1);
  guard.set(cpu.device(2));
  guard.set(cpu.device(0));
  CHECK(guard.original().value() == cpu.device(1));
  CHECK(guard.current().value() == cpu.device(0));
  guard.reset();
  CHECK(cpu.current_device().index() == 1);
  CHECK(!guard.current());
}

TEST_CASE_METHOD(Machine, "an optional stream guard takes an owner") {
  const Stream stream(cpu.device(1));
  {
    const OptionalStreamGuard guard(stream);
    CHECK(cpu.current_stream() == stream);
  }
  CHECK(cpu.current_stream() == cpu.device(0).default_stream());
}

TEST_CASE_METHOD(Machine, "a guard over several streams changes no device, and the later wins") {
  std::vector<Stream> streams;
  for (const Device device : {cpu.device(1), fake.device(1), cpu.device(1)}) {
    streams.emplace_back(device);
  }
  {
    const MultiStreamGuard guard(streams);
    CHECK(cpu.device(1).current_stream() == streams.back());
    CHECK(fake.device(1).current_stream() == streams[1]);
    CHECK(cpu.current_device().index() == 0);
    CHECK(guard.current().front() == streams.front());
    CHECK(guard.original().front() == cpu.device(1).default_stream());
  }
  CHECK(cpu.device(1).current_stream() == cpu.device(1).default_stream());
  CHECK(fake.device(1).current_stream() == fake.device(1).default_stream());
}

TEST_CASE_METHOD(Machine, "a guard over several streams sets all or none") {
  const Stream good(cpu.device(1));
  const StreamView destroyed = Stream(cpu.device(2));
  CHECK(status_of([&] {
          const MultiStreamGuard guard({good, destroyed});
        }) == Status::invalid_handle);
  CHECK(cpu.device(1).current_stream() == cpu.device(1).default_stream());
  CHECK_NOTHROW(MultiStreamGuard(std::vector<StreamView>()));
}

TEST_CASE_METHOD(Machine, "a guard does not reach another thread") {
  const Stream stream(cpu.device(1));
  const StreamGuard guard(stream);
  Device device_there;
  StreamView stream_there;
  std::thread([&] {
    device_there = cpu.current_device();
    stream_there = cpu.device(1).current_stream();
  }).join();
  CHECK(device_there == cpu.device(0));
  CHECK(stream_there == cpu.device(1).default_stream());
}

}  // namespace plugpu::test
