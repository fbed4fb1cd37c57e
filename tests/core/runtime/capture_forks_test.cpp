// Captures that spread over several streams, and the memory that those share.

#include <map>
#include <random>
#include <vector>

#include "plugins/cuda_hip/host_stream.hpp"
#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

using WordBuffer = Buffer<std::uint32_t>;

void fill_on(StreamView stream, WordBuffer& words, std::uint32_t value) {
  const StreamGuard on_stream(stream);
  fill(words, value);
}

// Each temporary is allocated on one stream, filled with its number on a second, and read on a
// third. Only the read waits, so all other order is the allocator's. A simulated device runs a
// graph's newest ready node first, and so shows an edge that is missing.
void capture_random_forks(const std::vector<Stream>& streams, WordBuffer& numbers,
                          std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto any_stream = [&] { return streams[random() % streams.size()].view(); };
  std::map<std::uint32_t, std::pair<WordBuffer, Event>> live;
  const auto retire_one = [&] {
    const auto entry = std::next(live.begin(), static_cast<std::ptrdiff_t>(random() % live.size()));
    const auto& [buffer, filled] = entry->second;
    const StreamView reader = any_stream();
    const StreamGuard on_reader(reader);
    reader.wait(filled);
    copy(numbers.view(entry->first, 1), buffer.view(0, 1));
    live.erase(entry);
  };
  const Event start = streams.front().record();
  for (const Stream& stream : streams) {
    stream.wait(start);
  }
  for (std::uint32_t number = 0; number < numbers.size(); ++number) {
    const StreamGuard on_home(any_stream());
    WordBuffer buffer(numbers.device(), 1 + random() % few_words);
    const StreamView writer = any_stream();
    fill_on(writer, buffer, number);
    live.try_emplace(number, std::move(buffer), writer.record());
    if (live.size() > 3) {
      retire_one();
    }
  }
  while (!live.empty()) {
    retire_one();
  }
  for (const Stream& stream : streams) {
    streams.front().wait(stream.record());
  }
}

void check_random_forks(Device device) {
  constexpr std::size_t temporaries = 100;
  std::vector<Stream> streams;
  while (streams.size() < 4) {
    streams.emplace_back(device);
  }
  const StreamGuard on_stream(streams.front());
  WordBuffer numbers(device, temporaries);
  Graph graph = Graph::capture(streams.front(), [] {});
  for (std::uint32_t seed = 0; seed < 5; ++seed) {
    graph.update(streams.front(), [&] { capture_random_forks(streams, numbers, seed); });
    for (int replay = 0; replay < 2; ++replay) {
      fill(numbers, pattern);
      graph.launch();
      CHECK((numbers.to_vector() == counting(temporaries, 0)));
    }
  }
  graph = {};
  numbers.reset();
  device.trim();
  CHECK(device.memory_stats().reserved_bytes == 0);
}

bool says(const std::function<void()>& action, const std::string& words) {
  const Error error = error_of(action);
  return error.status() == Status::invalid_state &&
         std::string(error.what()).find(words) != std::string::npos;
}

}  // namespace

VENDOR_CASE("temporaries that forks share never overlap in a replay") {
  const Driver driver(vendor);
  check_random_forks(driver.device(1));
  CHECK(driver->census(1).graphs == 0);
  CHECK(driver->census(1).events <= 4);  // Those that mark the ends of the streams.
}

TEST_CASE("cpu: temporaries that forks share never overlap in a replay") {
  allow_backend("cpu");
  check_random_forks(Device::parse("cpu:0"));
}

VENDOR_CASE("layers that fork and join cost a few of their temporaries") {
  constexpr std::size_t size = std::size_t{2} << 20;
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const Stream stream(device);
  const Stream fork(device);
  const Graph graph = Graph::capture(stream, [&] {
    for (int layer = 0; layer < 100; ++layer) {
      WordBuffer temporary(device, size / sizeof(std::uint32_t));
      fork.wait(stream.record());
      fill_on(fork, temporary, pattern);
      stream.wait(fork.record());
    }
  });
  CHECK(device.memory_stats().reserved_bytes <= 10 * size);
}

VENDOR_CASE("a misuse of forks is refused, and the capture survives") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const Stream stream(device);
  const Stream fork(device);
  const Stream busy(device);
  const Stream abroad(driver.device(1));
  const StreamGuard on_stream(stream);
  WordBuffer words(device, few_words);
  const Event before = fork.record();
  Event inside = stream.record();
  const Graph graph = Graph::capture(stream, [&] {
    inside.record(stream);
    fork.wait(inside);
    CHECK(says([&] { device.default_stream().wait(inside); }, "the default stream"));
    CHECK(says([&] { abroad.wait(inside); }, "another device"));
    CHECK(says([&] { fork.wait(before); }, "outside the capture"));
    CHECK(says([&] { inside.synchronize(); }, "recorded in a capture"));
    CHECK(says([&] { static_cast<void>(inside.is_done()); }, "recorded in a capture"));
    CHECK(says([&] { fork.synchronize(); }, "being captured"));
    CHECK(says([&] { check(plugpu_stream_begin_capture(fork.handle())); }, "already"));
    CHECK(says([&] { check(plugpu_stream_end_capture(fork.handle(), nullptr)); }, "only forked"));
    const Graph other = Graph::capture(
        busy, [&] { CHECK(says([&] { busy.wait(inside); }, "in another capture")); });
    fill_on(fork, words, pattern);
    stream.wait(fork.record());
  });
  graph.launch();
  CHECK(all_are(words.to_vector(), pattern));
  CHECK(says([&] { fork.wait(inside); }, "has ended"));
  inside.record(stream);
  fork.wait(inside);
  inside.synchronize();
}

VENDOR_CASE("a capture that is given up with open forks leaves every stream usable") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  Stream stream(device);
  const Stream fork(device);
  WordBuffer words(device, few_words);
  const auto fork_only = [&] {
    const Stream passing(device);
    fork.wait(stream.record());
    passing.wait(fork.record());
    fill_on(passing, words, pattern);
  };
  const auto is_usable = [&] {
    const StreamGuard on_fork(fork);
    device.synchronize();
    return !fork.is_capturing() && works(device);
  };
  CHECK(says([&] { static_cast<void>(Graph::capture(stream, fork_only)); }, "did not join"));
  CHECK(is_usable());

  check(plugpu_stream_begin_capture(stream.handle()));
  fork_only();
  driver->break_captures();
  CHECK(plugpu_stream_end_capture(stream.handle(), nullptr) != PLUGPU_OK);
  CHECK(is_usable());

  check(plugpu_stream_begin_capture(stream.handle()));
  fork_only();
  { const Stream destroyed = std::move(stream); }
  CHECK(is_usable());
}

VENDOR_CASE("a host's own capture forks to a stream of ours, and keeps what is used there") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const HostStream foreign(driver, 0, HostStream::non_blocking);
  const Stream stream = Stream::adopt(device, foreign.native());
  const Stream fork(device);
  const StreamGuard on_fork(fork);
  CHECK(works(device));
  WordBuffer words(device, few_words);
  const void* address = words.data();
  foreign.begin_capture();
  fork.wait(stream.record());
  CHECK(fork.is_capturing());
  fill(words, pattern);
  words.reset();
  CHECK(WordBuffer(device, few_words).data() != address);
  stream.wait(fork.record());
  CHECK(foreign.capture_survived());
}

}  // namespace plugpu::test
