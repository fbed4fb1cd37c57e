#include "cuda_hip/fork_and_exit_delay.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace plugpu::cuda_hip {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

constexpr seconds longest_delay_for_gpu{2};
constexpr seconds longest_fork_delay{10};
constexpr seconds longest_exit_delay{60};
constexpr seconds time_to_exit{1};

// Only the outermost delay of a thread is counted.
constinit std::atomic<int> delays_on_cpu{0};
constinit std::atomic<int> delays_on_gpu{0};
constinit thread_local std::atomic<int>* own_delay = nullptr;
constinit thread_local int own_depth = 0;

// Forks, and exit handlers that are waiting. No delay begins meanwhile.
constinit std::atomic<int> waiters{0};
constinit std::atomic<Clock::time_point> expected_end{};  // Of the process, once it is exiting.
constinit thread_local bool is_exiting_thread = false;

void wait_while(Clock::duration limit, auto condition) {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  for (const auto end = Clock::now() + limit; condition() && Clock::now() < end;) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  pthread_setcancelstate(cancellation, &cancellation);
}

int own_share_of(const std::atomic<int>& delays) {
  return own_delay == &delays ? 1 : 0;
}

void await_other_threads(seconds limit_for_cpu) {
  wait_while(limit_for_cpu, [] { return delays_on_cpu > own_share_of(delays_on_cpu); });
  wait_while(longest_delay_for_gpu, [] { return delays_on_gpu > own_share_of(delays_on_gpu); });
}

bool must_hold_back() {
  const Clock::time_point end = expected_end;
  return waiters != 0 || (end != Clock::time_point() && !is_exiting_thread && Clock::now() < end);
}

// Note [Ahead of a library's destructors]
// Exit handlers run in the reverse order of their registration, and a library registers more of its
// own while it loads and while it is first used. No handler of ours can be ahead of those. But exit
// destroys the calling thread's thread-locals before it runs any handler, and the main thread's are
// destroyed at no other time.
struct MainThreadExit {
  ~MainThreadExit() { ForkAndExitDelay::await_before_exit(); }
};

// A handler that is registered during a fork does not run for that fork, so this cannot wait until
// the first delay.
[[gnu::constructor]] void watch_fork_and_exit() {
  pthread_atfork(
      [] {
        ++waiters;
        await_other_threads(longest_fork_delay);
      },
      [] { --waiters; },
      [] {
        waiters = 0;
        delays_on_cpu = own_share_of(delays_on_cpu);
        delays_on_gpu = own_share_of(delays_on_gpu);
      });
  if (syscall(SYS_gettid) == getpid()) {
    static thread_local const MainThreadExit main_thread_exit;
  }
}

}  // namespace

ForkAndExitDelay::ForkAndExitDelay(Work work) {
  if (own_depth++ > 0) {
    return;
  }
  std::atomic<int>& delays = work == Work::on_cpu ? delays_on_cpu : delays_on_gpu;
  // The count comes before the check, and a waiter does the opposite, so one sees the other.
  for (++delays; must_hold_back(); ++delays) {
    --delays;
    wait_while(longest_exit_delay, must_hold_back);
  }
  own_delay = &delays;
}

ForkAndExitDelay::~ForkAndExitDelay() {
  if (--own_depth == 0) {
    --*own_delay;
    own_delay = nullptr;
  }
}

void ForkAndExitDelay::await_before_exit() noexcept {
  is_exiting_thread = true;
  ++waiters;
  await_other_threads(longest_exit_delay);
  expected_end = Clock::now() + time_to_exit;
  --waiters;
}

}  // namespace plugpu::cuda_hip
