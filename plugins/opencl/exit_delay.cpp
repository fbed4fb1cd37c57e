#include "exit_delay.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iterator>
#include <thread>

#include "streams.hpp"

namespace plugpu::opencl {
namespace {

// 0 while there is nothing to wait for. A forked child has none of the driver's threads.
constinit std::atomic<pid_t> process_with_pocl{0};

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
struct MainThreadExit {
  ~MainThreadExit() { await_pocl(); }
};

[[gnu::constructor]] void watch_main_thread() {
  if (syscall(SYS_gettid) == getpid()) {
    static thread_local const MainThreadExit main_thread_exit;
  }
}

}  // namespace

void delay_exit_for_pocl() {
  for (std::int32_t index = 0; index < device_count(); ++index) {
    if (device_at(index).facts().is_pocl && process_with_pocl.exchange(getpid()) == 0) {
      static_cast<void>(std::atexit(await_pocl));  // For an exit on another thread.
    }
  }
}

}  // namespace plugpu::opencl
