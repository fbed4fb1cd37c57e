#include "exit_delay.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iterator>
#include <plugpu/sdk/once.hpp>
#include <string>
#include <thread>
#include <utility>

#include "query.hpp"
#include "streams.hpp"

namespace plugpu::opencl {
namespace {

using cuda_hip::ForkAndExitDelay;

// 0 while there is nothing to wait for. A forked child has none of the driver's threads.
constinit std::atomic<pid_t> process_with_pocl{0};
constinit std::atomic<bool> is_main_thread_watched{false};
constinit std::atomic<int> first_launches_running{0};
constinit sdk::Once<bool> has_generated_code;

std::vector<std::shared_ptr<Stream>> busy_pocl_streams() {
  std::vector<std::shared_ptr<Stream>> busy;
  for (std::int32_t index = 0; index < device_count(); ++index) {
    const Device& device = device_at(index);
    if (Streams* streams = device.facts().is_pocl ? Streams::find(device) : nullptr) {
      std::ranges::copy_if(streams->all(), std::back_inserter(busy),
                           [](const auto& stream) { return !stream->is_done(); });
    }
  }
  return busy;
}

void await_pocl() noexcept {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds longest_wait(10);
  constexpr std::chrono::seconds longest_host_function(1);
  if (process_with_pocl.exchange(0) != getpid()) {
    return;
  }
  sdk::guarded(nullptr, [&] {
    const Clock::time_point start = Clock::now();
    Clock::time_point last_unblocked = start;
    for (auto busy = busy_pocl_streams(); !busy.empty(); busy = busy_pocl_streams()) {
      const Clock::time_point now = Clock::now();
      if (std::ranges::none_of(busy, &Stream::is_in_host_work)) {
        last_unblocked = now;
      }
      if (now - start > longest_wait || now - last_unblocked > longest_host_function) {
        return;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

// LLVM registers exit handlers as it goes, which run before ours. But exit destroys the calling
// thread's thread-locals before any handler, and the main thread's at no other time.
[[gnu::constructor]] void watch_main_thread() {
  if (ForkAndExitDelay::watch_if_main_thread()) {
    is_main_thread_watched = true;
  }
}

// Another thread's are also destroyed when it merely ends, which must not wait. So it only makes
// our handler the newest, in case this is an exit.
struct OtherThreadExit {
  ~OtherThreadExit() {
    if (first_launches_running != 0) {
      static_cast<void>(std::atexit(ForkAndExitDelay::await_before_exit));
    }
  }
};

void watch_this_thread() noexcept {
  static thread_local const OtherThreadExit other_thread_exit;
}

// Has LLVM add its last handlers now: PoCL makes machine code when it is asked for a binary. The
// kernel's name is new, since the cache must not have it.
bool generate_code_once(Device& device) {
  const std::string source =
      "__kernel void warm_up_" +
      std::to_string(std::chrono::system_clock::now().time_since_epoch().count()) +
      "(__global float4* to) { to[get_global_id(0)] += 1; }";
  const char* text = source.c_str();
  const ProgramRef program(
      cl.CreateProgramWithSource(device.context(), 1, &text, nullptr, nullptr));
  return program &&
         cl.BuildProgram(program.get(), 1, &device.facts().id, "", nullptr, nullptr) ==
             CL_SUCCESS &&
         query<std::size_t>(cl.GetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES);
}

}  // namespace

void add_exit_handler() noexcept {
  watch_main_thread();  // Another thread may have loaded the plugin.
  static_cast<void>(std::atexit(ForkAndExitDelay::await_before_exit));
}

void delay_exit_for_pocl() {
  ForkAndExitDelay::also_await_before_exit(await_pocl);
  for (std::int32_t index = 0; index < device_count(); ++index) {
    if (device_at(index).facts().is_pocl && process_with_pocl.exchange(getpid()) == 0) {
      add_exit_handler();
    }
  }
}

void renew_exit_delay(Device& device) {
  if (device.facts().is_pocl) {
    watch_main_thread();
    watch_this_thread();
    if (!is_main_thread_watched) {
      has_generated_code.get([&device] { return generate_code_once(device); });
    }
  }
  add_exit_handler();
}

void LaunchWatch::note(Stream& stream) noexcept {
  if (!stream.device().facts().is_pocl) {
    return;
  }
  watch_this_thread();
  if (std::exchange(has_seen_one_, true)) {
    return;
  }
  add_exit_handler();
  // The launch is queued, so it must not be reported as failed.
  sdk::guarded(nullptr, [&] {
    stream.enqueue_host_work([](plugpu_status /*earlier_work*/) {
      add_exit_handler();
      --first_launches_running;
    });
    ++first_launches_running;
  });
}

}  // namespace plugpu::opencl
