#include "cuda_hip/fork_and_exit_delay.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "platform/exit_hook.hpp"

namespace plugpu::cuda_hip {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

constexpr seconds longest_delay_for_gpu{2};
constexpr seconds longest_fork_delay{10};
constexpr seconds longest_exit_delay{60};
constexpr seconds time_to_exit{1};

// Only the outermost delay of a thread is counted.
struct Delays {
  seconds longest_for_fork;
  seconds longest_for_exit;
  std::atomic<int> count{0};
  std::atomic<bool> has_exit_given_up{false};  // Or each of its handlers would wait anew.
};

// One for each kind of Work.
constinit std::array<Delays, 3> all_delays{{{longest_fork_delay, longest_exit_delay},
                                            {longest_delay_for_gpu, longest_delay_for_gpu},
                                            {seconds(0), longest_exit_delay}}};
constinit thread_local Delays* own_delay = nullptr;
constinit thread_local int own_depth = 0;

// Forks, and exit handlers that are waiting. No delay begins meanwhile.
constinit std::atomic<int> waiters{0};
constinit std::atomic<Clock::time_point> expected_end{};  // Of the process, once it is exiting.
constinit thread_local bool is_exiting_thread = false;
constinit std::atomic<void (*)() noexcept> further_await{nullptr};

void wait_while(Clock::duration limit, auto condition) {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  for (const auto end = Clock::now() + limit; condition() && Clock::now() < end;) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  pthread_setcancelstate(cancellation, &cancellation);
}

int own_share_of(const Delays& delays) {
  return own_delay == &delays ? 1 : 0;
}

// False if the limit came first.
bool await_other_threads(const Delays& delays, seconds limit) {
  bool are_busy = false;
  wait_while(limit, [&] { return are_busy = delays.count > own_share_of(delays); });
  return !are_busy;
}

bool must_hold_back() {
  const Clock::time_point end = expected_end;
  return waiters != 0 || (end != Clock::time_point() && !is_exiting_thread && Clock::now() < end);
}

constexpr core::ExitHook exit_steps{
    .hold_back =
        []() noexcept {
          is_exiting_thread = true;
          ++waiters;
        },
    .await =
        []() noexcept {
          for (Delays& delays : all_delays) {
            delays.has_exit_given_up =
                delays.has_exit_given_up || !await_other_threads(delays, delays.longest_for_exit);
          }
          if (const auto await = further_await.load()) {
            await();
          }
        },
    .let_go =
        []() noexcept {
          expected_end = Clock::now() + time_to_exit;
          --waiters;
        }};

// See Note [Ahead of a library's destructors]. The core does the same for us, unless it is of
// release 1.0 or another thread loaded it.
struct MainThreadExit {
  ~MainThreadExit() { ForkAndExitDelay::await_before_exit(); }
};

// A handler that is registered during a fork does not run for that fork, so this cannot wait until
// the first delay.
[[gnu::constructor]] void watch_fork_and_exit() {
  pthread_atfork(
      [] {
        ++waiters;
        for (const Delays& delays : all_delays) {
          await_other_threads(delays, delays.longest_for_fork);
        }
      },
      [] { --waiters; },
      [] {
        waiters = 0;
        for (Delays& delays : all_delays) {
          delays.count = own_share_of(delays);
        }
      });
  ForkAndExitDelay::watch_if_main_thread();
}

}  // namespace

ForkAndExitDelay::ForkAndExitDelay(Work work) {
  if (own_depth++ > 0) {
    return;
  }
  Delays& delays = all_delays.at(static_cast<std::size_t>(work));
  // The count comes before the check, and a waiter does the opposite, so one sees the other.
  for (++delays.count; must_hold_back(); ++delays.count) {
    --delays.count;
    wait_while(longest_exit_delay, must_hold_back);
  }
  own_delay = &delays;
}

ForkAndExitDelay::~ForkAndExitDelay() {
  if (--own_depth == 0) {
    --own_delay->count;
    own_delay = nullptr;
  }
}

void ForkAndExitDelay::await_before_exit() noexcept {
  exit_steps.hold_back();
  exit_steps.await();
  exit_steps.let_go();
}

bool ForkAndExitDelay::watch_if_main_thread() noexcept {
  if (syscall(SYS_gettid) != getpid()) {
    return false;
  }
  static thread_local const MainThreadExit main_thread_exit;
  return true;
}

void ForkAndExitDelay::also_await_before_exit(void (*await)() noexcept) noexcept {
  further_await = await;
}

const void* ForkAndExitDelay::exit_hook(std::string_view name) noexcept {
  return name == core::ExitHook::name ? &exit_steps : nullptr;
}

}  // namespace plugpu::cuda_hip
