// Devices that differ from PoCL's, and living in one process with a driver.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <limits>
#include <span>
#include <thread>
#include <vector>

#include "plugins/opencl/machine.hpp"
#include "support/child.hpp"
#include "support/gate.hpp"

namespace plugpu::test {
namespace {

// `draw` takes a generator and a range.
template <class T, class Draw>
bool draws_as_the_host_does(Device device, Draw draw) {
  constexpr std::size_t count = 20'003;
  std::vector<T> expected(count);
  Buffer<T> drawn(device, count);
  Generator on_host(1);
  Generator on_device(1);
  draw(on_host, std::span(expected));
  draw(on_device, drawn.view());
  return drawn.to_vector() == expected;
}

std::string logged;  // NOLINT(*-non-const-global-variables, cert-err58-cpp)

TEST_CASE("a device whose arithmetic is not exact gets its random numbers from the host") {
  const Device device = disguised_device("inexact");
  set_log_callback([](LogLevel, const char* line) { logged += line; });
  CHECK(draws_as_the_host_does<float>(device, [](Generator& g, auto to) { g.normal(to); }));
  CHECK(contains(logged, "does not draw the exact bits"));
}

TEST_CASE("a device that is exact draws by itself, and holds up no caller") {
  const Device device = opencl_device();
  CHECK(draws_as_the_host_does<float>(device, [](Generator& g, auto to) { g.normal(to); }));
  Buffer<float> values(device, 1000);
  const Gate held(device.current_stream());
  Generator(1).normal(values);  // The host's stand-in would wait for the stream.
  CHECK_FALSE(device.current_stream().is_done());
}

TEST_CASE("a device without doubles or subnormal floats gives the same results") {
  constexpr float tiny = std::numeric_limits<float>::denorm_min();
  const Device device = disguised_device("modest");
  CHECK(draws_as_the_host_does<float>(
      device, [](Generator& g, auto to) { g.uniform(to, 0.0F, 99 * tiny); }));
  CHECK(draws_as_the_host_does<double>(device, [](Generator& g, auto to) { g.normal(to); }));
  CHECK(norm(Buffer<float>::from(device, {3 * tiny, 4 * tiny})) == 5.0 * tiny);
}

TEST_CASE("a GPU counts for gpu:N, and copies through the driver's own host memory") {
  set_env("PLUGPU_BACKENDS", "cpu,opencl");
  const Device device = disguised_device("gpu");
  CHECK(Device::parse("gpu:0") == device);
  constexpr std::size_t count = std::size_t{3} << 20;  // Enough to be staged.
  std::vector<std::uint32_t> sent(count);
  Generator(2).bits(std::span(sent));
  {
    const auto buffer = Buffer<std::uint32_t>::from(device, sent);
    PinnedBuffer<std::uint32_t> pinned(device, count);
    copy(pinned, buffer);
    device.synchronize();
    CHECK(std::equal(sent.begin(), sent.end(), pinned.begin()));
    CHECK(buffer.to_vector() == sent);
  }
  device.trim();
  CHECK(device.pinned_memory_stats().reserved_bytes == 0);
}

TEST_CASE("events have true times on a driver whose markers have none") {
  constexpr std::chrono::milliseconds pause(20);
  const Device device = disguised_device("gpu");
  const Stream stream(device);
  Event start = Event::timed(device);
  Event end = Event::timed(device);
  start.record(stream);
  stream.enqueue([pause] { std::this_thread::sleep_for(pause); });
  end.record(stream);
  CHECK(elapsed_milliseconds(start, end) >= 0.8 * pause.count());

  set_env("STANDIN_OPENCL_TRAITS", "untimed");
  CHECK(status_of([&] { elapsed_milliseconds(start, end); }) == Status::unsupported);
}

TEST_CASE("PoCL is no GPU, and is not the default device") {
  set_env("PLUGPU_BACKENDS", "cpu,opencl");
  if (opencl_device().info().kind != PLUGPU_DEVICE_KIND_CPU) {
    skip("the first OpenCL device is not a CPU");
  }
  CHECK(default_device().to_string() == "cpu:0");
}

TEST_CASE("no more is given out than one buffer can hold, or than the device has") {
  const Device device = opencl_device("cl_mem");
  const DeviceInfo info = device.info();
  if (info.kind != PLUGPU_DEVICE_KIND_CPU || under_sanitizer) {
    skip("it would fill a GPU, or a sanitizer's shadow");
  }
  CHECK(status_of([&] { Buffer<char>(device, info.max_allocation + 1); }) == Status::out_of_memory);
  std::vector<Buffer<char>> taken;
  CHECK(status_of([&] {
          for (std::size_t sum = 0; sum <= info.memory_total; sum += taken.back().size()) {
            taken.emplace_back(device, info.max_allocation / 2);
          }
        }) == Status::out_of_memory);
  taken.pop_back();
  CHECK(Buffer<int>::from(device, {7}).to_vector() == std::vector{7});
}

TEST_CASE("a command that fails loses the device, and releases what host functions own") {
  const Device device = disguised_device("");
  const Stream stream(device);
  const Buffer<int> buffer = Buffer<int>::zeroed(device, 1);
  device.synchronize();
  const auto ran = std::make_shared<std::atomic<bool>>();
  Gate held(stream);
  stream.enqueue([ran] { *ran = true; });
  REQUIRE(eventually([&] { return held.was_entered(); }));
  set_env("STANDIN_OPENCL_TRAITS", "fault");
  held.open();
  const Error error = error_of([&] { stream.synchronize(); });
  CHECK(error.status() == Status::device_lost);
  CHECK(contains(error.what(), "CL_OUT_OF_RESOURCES"));
  CHECK(status_of([&] { buffer.to_vector(); }) == Status::device_lost);
  CHECK(eventually([&] {
    status_of([&] { device.synchronize(); });
    return ran.use_count() == 1;
  }));
  CHECK_FALSE(*ran);
}

TEST_CASE("the program keeps its signals when a driver starts LLVM") {
  const auto handler_of = [](int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    return action.sa_handler;
  };
  const std::array signals{SIGINT, SIGTERM, SIGSEGV, SIGUSR1};
  std::vector<void (*)(int)> before(signals.size());
  std::ranges::transform(signals, before.begin(), handler_of);
  Module::compile(opencl_device(), "__kernel void nothing() {}");
  for (std::size_t index = 0; index < signals.size(); ++index) {
    CHECK((handler_of(signals.at(index)) == before[index]));
  }
}

[[noreturn]] void exit_cleanly() {
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

Kernel kernel_that_does_nothing() {
  // Never unloaded, since that would wait for the launch.
  static const Module* const module =
      new Module(Module::compile(opencl_device(), "__kernel void nothing() {}"));
  return module->kernel("nothing");
}

void launch_for_the_first_time() {
  kernel_that_does_nothing().launch({});
}

void check_exit(void (*program)()) {
  set_env("POCL_CACHE_DIR", scratch_folder());
  const int code = exit_code_of([program]() -> int {
    // It runs after the driver's own handlers, and gives the driver's threads time to go wrong.
    static_cast<void>(std::atexit([] { std::this_thread::sleep_for(std::chrono::seconds(1)); }));
    program();
    exit_cleanly();
  });
  opencl_device();  // Skips, if the child did.
  CHECK(code == 0);
}

TEST_CASE("a program may exit while its first launch is still being compiled") {
  check_exit(launch_for_the_first_time);
}

TEST_CASE("a program may exit during a first launch, though only another thread used OpenCL") {
  if (under_sanitizer) {
    skip("LLVM leaves its own signal stack on the thread, which ASan then tries to unmap");
  }
  check_exit([] { std::thread(launch_for_the_first_time).join(); });
}

TEST_CASE("another thread may exit during a first launch that it has queued") {
  check_exit([] {
    const Kernel nothing = kernel_that_does_nothing();
    std::thread([&] {
      nothing.launch({});
      // Exit only once LLVM is at work, and has added handlers of its own.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      exit_cleanly();
    }).join();
  });
}

TEST_CASE("a program may exit on another thread, between two launches that are compiled") {
  check_exit([] {
    const Kernel nothing = kernel_that_does_nothing();
    nothing.launch({});
    const Event first = nothing.device().current_stream().record();
    nothing.launch({.block = {2}});  // PoCL compiles anew for each size of block.
    first.synchronize();
    std::thread(exit_cleanly).join();
  });
}

void check_exit_while_lingering(void (*on_other_thread)()) {
  skip_if_a_busy_fork_may_hang();
  // In a child first, so that this thread loads the plugin only to skip.
  if (exit_code_of([] { return disguised_device("").index(); }) != 0) {
    disguised_device("");
  }
  CHECK(exit_code_while_lingering(on_other_thread) == 0);
}

TEST_CASE("exit waits for a compilation, though only another thread used OpenCL") {
  check_exit_while_lingering([] {
    const Device device = disguised_device("slow_build");
    status_of([&] { return Module::compile(device, "__kernel void nothing() {}"); });
  });
}

TEST_CASE("exit waits while another thread's first draw is compared with the host's") {
  check_exit_while_lingering([] {
    Buffer<float> values(disguised_device("slow_read"), 1);
    Generator(1).uniform(values.view());
  });
}

TEST_CASE("a program may exit while a host function blocks") {
  const int code = exit_code_of([]() -> int {
    const Gate held(opencl_device().current_stream());
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  });
  opencl_device();
  CHECK(code == 0);
}

}  // namespace
}  // namespace plugpu::test
