#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {

TEST_CASE_METHOD(Machine, "a host function may be move-only, mutable, named, or return a value") {
  const Stream stream(cpu.device(0));
  std::vector<int> order;
  const auto named = [&] { order.push_back(2); };
  stream.enqueue([&, owned = std::make_unique<int>(1)]() mutable {
    order.push_back(*owned);
    owned.reset();
  });
  stream.enqueue(named);
  stream.enqueue([&] { return order.emplace_back(3); });
  stream.synchronize();
  CHECK(order == std::vector{1, 2, 3});
}

TEST_CASE_METHOD(Machine, "captures live until the function has run, and not past a synchronize") {
  const Stream stream(cpu.device(0));
  const auto token = std::make_shared<int>();
  Gate gate(stream);
  stream.enqueue([token] {});
  CHECK(token.use_count() == 2);
  gate.open();
  stream.synchronize();
  CHECK(token.use_count() == 1);
}

TEST_CASE_METHOD(Machine, "captures may own buffers, events and streams") {
  const Device device = fake.device(0);
  const Stream stream(device);
  Stream captured(device);
  const StreamView view = captured;
  stream.enqueue(
      [buffer = Buffer<int>(device, 10), event = Event(device), owned = std::move(captured)] {});
  stream.synchronize();
  CHECK(device.memory_stats().live_allocations == 0);
  CHECK(status_of([&] { view.is_done(); }) == Status::invalid_handle);
}

TEST_CASE_METHOD(Machine, "a function that cannot be queued is destroyed, and never runs") {
  const Stream stream(fake.device(0));
  const auto runs = std::make_shared<int>(0);
  fail_next("host_function_enqueue", PLUGPU_VENDOR_ERROR);
  CHECK(status_of([&] { stream.enqueue([runs] { ++*runs; }); }) == Status::vendor_error);
  stream.synchronize();
  CHECK(runs.use_count() == 1);
  CHECK(*runs == 0);
}

TEST_CASE_METHOD(Machine, "any exception of a host function reaches the next synchronize, once") {
  const Stream stream(cpu.device(0));
  const auto reported = [&](auto thrown) {
    stream.enqueue([thrown] { throw thrown; });  // NOLINT(misc-throw-by-value-catch-by-reference)
    Error error = error_of([&] { stream.synchronize(); });
    CHECK(error.status() == Status::host_function_failed);
    CHECK_NOTHROW(stream.synchronize());
    return error;
  };
  CHECK(contains(reported(std::logic_error("in my own words")).what(), "in my own words"));
  CHECK(contains(reported(42).what(), "not a std::exception"));
  CHECK(reported(Error(Status::ok, "mine", "with a code", 700)).vendor_code() == 700);
}

TEST_CASE_METHOD(Machine, "a long message is cut between characters") {
  const std::string euro = "\xE2\x82\xAC";
  std::string message;
  while (message.size() < PLUGPU_ERROR_MESSAGE_SIZE) {
    message += euro;
  }
  plugpu_error error{};
  detail::set_message(error, message);
  CHECK(error.message == message.substr(0, (PLUGPU_ERROR_MESSAGE_SIZE - 1) / 3 * 3));
}

TEST_CASE_METHOD(Machine, "a device call inside a host function is refused") {
  const Stream stream(cpu.device(0));
  Status inside = Status::ok;
  stream.enqueue([&] { inside = status_of([&] { stream.synchronize(); }); });
  stream.synchronize();
  CHECK(inside == Status::invalid_state);
}

}  // namespace plugpu::test
