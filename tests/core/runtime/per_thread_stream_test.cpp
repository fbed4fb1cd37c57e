#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

void* vendors_per_thread_stream() {
  return reinterpret_cast<void*>(2);  // NOLINT(performance-no-int-to-ptr)
}

void check_threads_by_the_thousand(Device device) {
  constexpr int rounds = 250;
  constexpr std::uint32_t at_once = 4;
  const auto source = Buffer<std::uint32_t>::from(device, counting(few_words));
  device.synchronize();
  std::atomic<int> wrong{0};
  for (int round = 0; round < rounds; ++round) {
    std::vector<Buffer<std::uint32_t>> results(at_once);
    std::vector<std::optional<Event>> done(at_once);
    std::vector<std::jthread> threads;
    for (std::uint32_t index = 0; index < at_once; ++index) {
      threads.emplace_back([&, index] {
        device.per_thread_stream().make_current();
        Buffer<std::uint32_t>::zeroed(device, few_words).reset();
        results[index] = Buffer<std::uint32_t>(device, few_words);
        copy(results[index], source);
        done[index] = device.current_stream().record();
      });
    }
    threads.clear();
    for (std::uint32_t index = 0; index < at_once; ++index) {
      device.current_stream().wait(done[index].value());
      wrong += results[index].to_vector() == counting(few_words) ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
  CHECK(device.memory_stats().reserved_bytes <= std::size_t{32} << 20);
}

}  // namespace

VENDOR_CASE("the per-thread stream is the vendor's, and the host's work there is in order") {
  const Driver driver(vendor);
  const Device device = driver.device(1);
  const StreamView stream = device.per_thread_stream();
  CHECK(stream.native() == vendors_per_thread_stream());
  CHECK(Stream::adopt(device, vendors_per_thread_stream()).view() == stream);
  CHECK(driver.device(0).per_thread_stream() != stream);
  const StreamGuard on_stream(stream);
  Buffer<std::uint32_t> words(device, few_words);
  Gate gate(stream);
  fill(words, 0U);
  REQUIRE(driver.call("cuMemsetD8Async", "hipMemsetD8Async", words.data(), std::uint8_t{1},
                      words.size_bytes(), vendors_per_thread_stream()) == 0);
  gate.open();
  CHECK(all_are(words.to_vector(), 0x01010101));
}

VENDOR_CASE("a buffer that another thread frees comes back after the per-thread stream's work") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const StreamView stream = device.per_thread_stream();
  const Stream home(device);
  const auto allocate = [&] {
    const StreamGuard on_home(home);
    return Buffer<std::uint32_t>(device, std::size_t{5} << 20);
  };
  Buffer<std::uint32_t> buffer = allocate();
  const void* address = buffer.data();
  std::vector<Buffer<std::uint32_t>> later;
  const auto has_come_back = [&] {
    std::thread([&] { later.push_back(allocate()); }).join();
    return later.back().data() == address;
  };
  const StreamGuard on_stream(stream);
  Buffer<std::uint32_t> own(device, 1);
  Gate gate(stream);
  fill(buffer, 0U);
  std::thread([&] { buffer.reset(); }).join();
  CHECK_FALSE(has_come_back());
  fill(own, 0U);
  CHECK_FALSE(has_come_back());
  gate.open();
  // This thread waits only behind plugpu's back.
  REQUIRE(driver.call("cuStreamSynchronize", "hipStreamSynchronize", vendors_per_thread_stream()) ==
          0);
  CHECK(has_come_back());
}

VENDOR_CASE("handing memory between two threads makes neither wait for a third's stream") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const Gate gate(device.per_thread_stream());
  bool is_right = false;
  std::thread([&] {
    device.per_thread_stream().make_current();
    Buffer<std::uint32_t>::zeroed(device, few_words).reset();
    Buffer<std::uint32_t> reused(device, few_words);
    std::thread([&] {
      device.per_thread_stream().make_current();
      fill(reused, 0U);
      is_right = all_are(reused.to_vector(), 0U);
      reused.reset();
    }).join();
  }).join();
  CHECK(is_right);
}

VENDOR_CASE("a thousand threads use their streams and end, and leave little behind") {
  const Driver driver(vendor);
  check_threads_by_the_thousand(driver.device(1));
  CHECK(driver->census(1).events < 100);
}

TEST_CASE("cpu: a thousand threads use their streams and end, and leave little behind") {
  allow_backend("cpu");
  check_threads_by_the_thousand(Device::parse("cpu:0"));
}

VENDOR_CASE("a thread's destructors can still use its stream, after the vendor's is gone") {
  struct ReadsAtEnd {
    ~ReadsAtEnd() { *result = buffer.to_vector(); }

    Buffer<std::uint32_t> buffer;
    Words* result = nullptr;
  };
  const Driver driver(vendor);
  const Device device = driver.device(0);
  Words result;
  std::optional<StreamView> ended;
  std::thread([&] {
    thread_local ReadsAtEnd reader;
    reader.result = &result;
    ended = device.per_thread_stream();
    ended->make_current();
    reader.buffer = Buffer<std::uint32_t>(device, few_words);
    fill(reader.buffer, pattern);
  }).join();
  CHECK(all_are(result, pattern));
  CHECK(status_of([&] { ended.value().synchronize(); }) == Status::invalid_handle);
}

VENDOR_CASE("a thread that ends during the capture of its stream ends the capture") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  const Stream fork(device);
  std::thread([&] {
    check(plugpu_stream_begin_capture(device.per_thread_stream().handle()));
    fork.wait(device.per_thread_stream().record());
  }).join();
  CHECK_FALSE(fork.is_capturing());
  device.synchronize();
}

}  // namespace plugpu::test
