#include "platform/fork_delay.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>

#include "base/lock.hpp"
#include "platform/no_cancellation.hpp"

namespace plugpu::core {
namespace {

constinit std::atomic<int> threads_delaying_fork{0};
constinit std::atomic<int> forks_under_way{0};
constinit thread_local int fork_delay_depth = 0;

int own_fork_delays() noexcept {
  return fork_delay_depth > 0 ? 1 : 0;
}

void await_fork_delays() {
  constexpr auto longest_delay = std::chrono::seconds(2);
  const NoCancellation uninterrupted;
  forks_under_way.fetch_add(1);
  wait_for(longest_delay, [] { return threads_delaying_fork.load() <= own_fork_delays(); });
}

// Installed after the handlers of fork.cpp, so the wait comes before they take every Lock.
[[gnu::constructor]] void install_fork_delay() {
  pthread_atfork(
      await_fork_delays, [] { forks_under_way.fetch_sub(1); },
      [] {
        forks_under_way.store(0);
        threads_delaying_fork.store(own_fork_delays());
      });
}

}  // namespace

ForkDelay::ForkDelay() noexcept {
  if (fork_delay_depth++ > 0) {
    return;
  }
  threads_delaying_fork.fetch_add(1);
  for (Backoff backoff; forks_under_way.load() != 0;) {
    threads_delaying_fork.fetch_sub(1);
    backoff.pause();
    threads_delaying_fork.fetch_add(1);
  }
}

ForkDelay::~ForkDelay() {
  if (--fork_delay_depth == 0) {
    threads_delaying_fork.fetch_sub(1);
  }
}

}  // namespace plugpu::core
