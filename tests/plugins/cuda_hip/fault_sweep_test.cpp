// Makes each vendor call of a job fail in turn, each time in a fresh child of fork.

#include <array>

#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

// Gives whether its results were right. It works on devices 0 and 1, and the host is on device 2.
using Job = bool (*)(const Driver&);
constexpr int hosts_device = 2;

const std::string past_the_last_call = "no such call";

// What trim cannot give back. Events are pooled for good, in a number that depends on timing.
std::vector<int> leftovers(const Driver& driver) {
  std::vector<int> counts;
  for (const Device device : devices()) {
    device.trim();
  }
  for (const int index : {0, 1}) {
    const standin::Census census = driver->census(index);
    const Device device = driver.device(index);
    counts.insert(counts.end(), {census.allocations, census.streams, census.modules, census.graphs,
                                 census.handles, census.registrations,
                                 static_cast<int>(device.memory_stats().reserved_bytes),
                                 static_cast<int>(device.pinned_memory_stats().live_bytes)});
  }
  return counts;
}

std::string spelled(const std::vector<int>& counts) {
  std::string text;
  for (const int count : counts) {
    text += std::to_string(count) + " ";
  }
  return text;
}

// If the vendor refuses to release something, nobody can. If it refuses peer access, copies take
// the way through the host, which keeps its own memory and has its own sweep.
bool explains_leftovers(const std::string& call) {
  const std::array parts{"Destroy", "Free", "Unregister", "Unload", "EndCapture", "EnablePeer"};
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(call, part); });
}

// What was wrong after the `nth` call failed, or empty text.
std::string trouble_with(const Driver& driver, Job job, std::uint64_t nth,
                         const std::string& clean_leftovers) {
  const std::uintptr_t state = driver.thread_state();
  driver->fail_call(nullptr, nth, unknown_error_code);
  bool right = true;
  const Error error = error_of([&] { right = job(driver); });
  const std::string call = driver->failed_call();
  driver->fail_call(nullptr, 0, 0);
  if (call.empty()) {
    return right && error.status() == Status::ok ? past_the_last_call : error.what();
  }

  std::string trouble = right ? "" : " gave wrong results and no error;";
  if (error.status() == Status::init_failed || error.status() == Status::driver_too_old) {
    return driver.backend().status() == error.status() ? "" : call + " left another status";
  }
  if (error.status() != Status::ok && error.status() != Status::unsupported &&
      (error.status() != Status::vendor_error || error.vendor_code() == 0)) {
    trouble += " gave " + to_string(error.status()) + ": " + error.what() + ";";
  }
  trouble += driver.thread_state() == state ? "" : " changed the current device;";
  // A stream keeps a failure for its next synchronize.
  for (const Device device : devices()) {
    static_cast<void>(error_of([&] { device.synchronize(); }));
  }
  const Error again = error_of([&] { right = job(driver); });
  trouble += right && again.status() == Status::ok
                 ? ""
                 : std::string(" spoiled the next try: ") + again.what() + ";";
  const std::string left = spelled(leftovers(driver));
  if (!explains_leftovers(call)) {
    trouble += left == clean_leftovers ? "" : " left " + left + "instead of " + clean_leftovers;
    trouble += driver->misuse();
  }
  return trouble.empty() ? "" : call + trouble;
}

enum class Begin { before_the_backend_starts, with_the_backend_started };

void sweep(const Vendor& vendor, Job job, Begin begin = Begin::with_the_backend_started,
           const char* peer_access = "1") {
  const Driver driver(vendor, {{"DEVICES", "3"}, {"PEER", peer_access}});
  driver.backend().load();
  backend("cpu").load();
  const auto in_fresh_process = [&](const std::function<std::string()>& body) {
    return in_child([&] {
      driver.set_device(hosts_device);
      if (begin == Begin::with_the_backend_started) {
        driver.device(0);
      }
      return body();
    });
  };
  // This also compiles the kernels, so that all later children find them cached alike.
  const std::string clean_leftovers = in_fresh_process(
      [&] { return job(driver) ? spelled(leftovers(driver)) : "the job's results are wrong"; });
  REQUIRE_FALSE(contains(clean_leftovers, "the "));

  constexpr int most_reports = 10;
  std::uint64_t nth = 1;
  for (int reports = 0; reports < most_reports; ++nth) {
    const std::string trouble =
        in_fresh_process([&] { return trouble_with(driver, job, nth, clean_leftovers); });
    if (trouble == past_the_last_call) {
      break;
    }
    INFO("call " << nth);
    INFO(trouble);
    CHECK(trouble.empty());
    reports += trouble.empty() ? 0 : 1;
  }
  CHECK(nth > 2);
}

bool start_and_describe(const Driver& driver) {
  const Device device = driver.device(1);
  return contains(device.name(), "Simulated") && device.memory_info().free > 0;
}

bool use_streams_and_events(const Driver& driver) {
  const Stream first(driver.device(0));
  const Stream second(driver.device(1), 1);
  const StreamGuard guard(second);
  Event start = Event::timed(second.device());
  Event end = Event::timed(second.device());
  const auto ran = std::make_shared<bool>(false);
  start.record();
  first.enqueue([ran] { *ran = true; });
  second.wait(first.record());
  end.record();
  return elapsed_milliseconds(start, end) >= 0 && *ran;
}

bool copy_every_way(const Driver& driver) {
  const auto source = Buffer<std::uint32_t>::from(driver.device(0), counting(few_words));
  auto on_peer = Buffer<std::uint32_t>::zeroed(driver.device(1), few_words);
  PinnedBuffer<std::uint32_t> pinned(on_peer.device(), few_words);
  copy(on_peer, source);
  copy(pinned, on_peer);
  on_peer.device().trim();
  return Words(pinned.begin(), pinned.end()) == counting(few_words);
}

bool copy_with_pinned_ranges(const Driver& driver) {
  const Device device = driver.device(1);
  Words host = counting(few_words);
  PinnedRange whole(device, host);
  PinnedRange part(device, std::span(host).first(few_words / 2));
  const auto sent = Buffer<std::uint32_t>::from(device, host);
  whole.reset();
  std::ranges::fill(host, 0);
  copy(host, sent);
  part.reset();
  return host == counting(few_words);
}

bool run_built_in_kernels(const Driver& driver) {
  Buffer<float> values(driver.device(1), few_words);
  std::vector<float> expected(few_words);
  fill(values, 1.5F);
  Generator(1).normal(values);
  Generator(1).normal(std::span(expected));
  return rms_difference(values, expected) == 0;
}

bool wait_across_backends(const Driver& driver) {
  const Stream on_cpu(Device::parse("cpu:0"));
  const Stream on_gpu(driver.device(1));
  const MultiStreamGuard guard{on_cpu, on_gpu};
  Buffer<std::uint32_t> here(on_cpu.device(), few_words);
  Buffer<std::uint32_t> there(on_gpu.device(), few_words);
  fill(here, pattern);
  copy(there, here);
  {
    const Gate gate(on_cpu);  // A wait for what is already done would queue nothing.
    fill(here, 0);
    on_gpu.wait(on_cpu.record());
  }
  copy(here, there);
  return all_are(here.to_vector(), pattern);
}

bool borrow_libraries(const Driver& driver) {
  const Device device = driver.device(1);
  auto values = Buffer<float>::from(device, {0, 2, 3});
  gemm(MatrixView(values.view(0, 1), 1, 1), MatrixView(values.view(1, 1), 1, 1),
       MatrixView(values.view(2, 1), 1, 1));
  device.default_generator().manual_seed(1);
  const LibraryHandle generator(device, Library::random);
  return values.to_vector().front() == 6;
}

bool replay_own_kernel(const Driver& driver) {
  const Stream stream(driver.device(1));
  const StreamGuard guard(stream);
  auto words = Buffer<std::uint32_t>::zeroed(stream.device(), few_words);
  const Module module = Module::compile(stream.device(), affine_source);
  Graph::capture(stream, [&] { launch_affine(module, words, 2); }).launch();
  return all_are(words.to_vector(), affine(0, 2));
}

}  // namespace

VENDOR_CASE("a fault at any call of starting and describing is clean") {
  sweep(vendor, start_and_describe, Begin::before_the_backend_starts);
}

VENDOR_CASE("a fault at any call of streams, guards and events is clean") {
  sweep(vendor, use_streams_and_events);
}

VENDOR_CASE("a fault at any call of allocating and copying is clean") {
  sweep(vendor, copy_every_way);
}

VENDOR_CASE("a fault at any call of copying without peer access is clean") {
  sweep(vendor, copy_every_way, Begin::with_the_backend_started, "0");
}

VENDOR_CASE("a fault at any call of pinning the program's memory is clean") {
  sweep(vendor, copy_with_pinned_ranges);
}

VENDOR_CASE("a fault at any call of the built-in kernels is clean") {
  sweep(vendor, run_built_in_kernels);
}

VENDOR_CASE("a fault at any call of waiting across backends is clean") {
  sweep(vendor, wait_across_backends);
}

VENDOR_CASE("a fault at any call of the math libraries is clean") {
  sweep(vendor, borrow_libraries);
}

VENDOR_CASE("a fault at any call of compiling, capturing and replaying is clean") {
  sweep(vendor, replay_own_kernel);
}

}  // namespace plugpu::test
