#include <algorithm>
#include <iterator>
#include <set>

#include "core/fixture.hpp"

using namespace plugpu;
using namespace plugpu::test;

TEST_CASE("a stale handle stays invalid after its slot is used again") {
  const Device device = cpu_device();
  const StreamView stale = Stream(device);
  const Stream fresh(device);
  CHECK(plugpu_stream_synchronize(stale.handle()) == PLUGPU_INVALID_HANDLE);
  CHECK(contains(plugpu_last_error()->message, "destroyed"));
  CHECK(plugpu_stream_destroy(stale.handle()) == PLUGPU_INVALID_HANDLE);
  CHECK(fresh.is_done());
}

TEST_CASE("a handle of another kind, or a null output, is an error and no crash") {
  const Device device = cpu_device();
  const Stream stream(device);
  const Event event(device);
  CHECK(plugpu_event_synchronize(reinterpret_cast<plugpu_event>(stream.handle())) ==
        PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_stream_destroy(reinterpret_cast<plugpu_stream>(device.handle())) ==
        PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_device_synchronize(reinterpret_cast<plugpu_device>(event.handle())) ==
        PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_device_synchronize(reinterpret_cast<plugpu_device>(device.backend().handle())) ==
        PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_stream_create(device.handle(), 0, nullptr) == PLUGPU_INVALID_ARGUMENT);
  CHECK(std::string(plugpu_last_error()->operation) == "plugpu_stream_create");
  plugpu_generator never_set{};
  CHECK(plugpu_generator_skip(&never_set, 1) == PLUGPU_INVALID_HANDLE);
}

TEST_CASE("a record is filled only as far as its size says") {
  plugpu_memory_stats stats{};
  CHECK(plugpu_device_memory_stats(cpu_device().handle(), &stats) == PLUGPU_INVALID_ARGUMENT);
  const Buffer<char> bytes(cpu_device(), kib);
  stats.struct_size = offsetof(plugpu_memory_stats, peak_live_bytes);
  CHECK(plugpu_device_memory_stats(cpu_device().handle(), &stats) == PLUGPU_OK);
  CHECK(stats.live_bytes == kib);
  CHECK(stats.peak_live_bytes == 0);
}

TEST_CASE("work for a current stream that was destroyed is refused until another is set") {
  const Device device = cpu_device();
  Stream(device).make_current();
  CHECK(error_of([&] { return works(device); }).status() == Status::invalid_handle);
  device.default_stream().make_current();
  CHECK(works(device));
}

TEST_CASE("events come from a pool, and a reused one does not carry its last record") {
  const auto fake = start_fake();
  const Device device = fake.backend().device(0);
  const Stream stream(device);
  const Gate gate(stream);
  for (int i = 0; i < 100; ++i) {
    CHECK(!stream.record().is_done());
    CHECK(Event(device).is_done());
  }
  CHECK(fake.count("event_create") == 1);
}

TEST_CASE("no event is lost among devices, timed events and failures, and trim destroys them all") {
  const auto fake = start_fake();
  const Stream first(fake.backend().device(0));
  const Stream second(fake.backend().device(1));
  for (int i = 0; i < 20; ++i) {
    for (const Stream* stream : {&first, &first, &second}) {
      CHECK(stream->record().device() == stream->device());
    }
    CHECK(Event::timed(second.device()).is_done());
    CHECK(second.record().device() == second.device());
    fake.fail("event_record", Status::vendor_error);
    CHECK(error_of([&] { const Event event = second.record(); }).status() == Status::vendor_error);
  }
  CHECK(fake.count("event_create") == 22);
  CHECK(fake.count("event_destroy") == 20);
  first.device().trim();
  CHECK(fake.count("event_destroy") == 21);
  second.device().trim();
  CHECK(fake.count("event_destroy") == 22);

  std::vector<Event> many;
  std::generate_n(std::back_inserter(many), 100, [&] { return second.record(); });
  many.clear();
  second.device().trim();
  CHECK(fake.count("event_create") == 122);
  CHECK(fake.count("event_destroy") == 122);
}

TEST_CASE("pooled streams come in turn, by priority, and cannot be destroyed") {
  const Device device = start_fake().backend().device(0);
  std::set<plugpu_stream> seen;
  for (int i = 0; i < 100; ++i) {
    seen.insert(device.pooled_stream().handle());
  }
  CHECK(seen.size() == 32);
  const StreamView urgent = device.pooled_stream(99);
  CHECK(urgent.priority() == device.info().highest_priority);
  CHECK(!seen.contains(urgent.handle()));
  CHECK(plugpu_stream_destroy(urgent.handle()) == PLUGPU_OK);
  CHECK(urgent.is_done());
}

TEST_CASE("what a host function destroys is gone when the stream has been waited for") {
  const Device device = cpu_device();
  const Stream stream(device);
  char* memory = Buffer<char>(device, kib).release();
  plugpu_status freeing = PLUGPU_INTERNAL_ERROR;
  plugpu_status waiting = PLUGPU_OK;
  stream.enqueue([&] {
    freeing = plugpu_memory_free(memory);
    waiting = plugpu_device_synchronize(device.handle());
  });
  stream.synchronize();
  CHECK(freeing == PLUGPU_OK);
  CHECK(waiting == PLUGPU_INVALID_STATE);
  CHECK(device.memory_stats().live_allocations == 0);
}

TEST_CASE("a guard is refused in a host function, even one that has nothing to switch") {
  const Device device = cpu_device();
  const Stream stream(device);
  Status status = Status::ok;
  stream.enqueue([&] { status = error_of([&] { const DeviceGuard guard(device); }).status(); });
  stream.synchronize();
  CHECK(status == Status::invalid_state);
}

TEST_CASE("the failure of a destroyed stream's host function is reported by its device, once") {
  const Device device = cpu_device();
  Stream(device).enqueue([] { throw std::runtime_error("no such file"); });
  const Error error = error_of([&] { device.synchronize(); });
  CHECK(error.status() == Status::host_function_failed);
  CHECK(contains(error.what(), "no such file"));
  CHECK_NOTHROW(device.synchronize());
}
