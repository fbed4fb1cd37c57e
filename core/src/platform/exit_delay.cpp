#include "platform/exit_delay.hpp"

#include <atomic>
#include <chrono>

#include "base/lock.hpp"
#include "platform/fork.hpp"
#include "platform/no_cancellation.hpp"
#include "platform/process.hpp"

namespace plugpu::core {
namespace {

using ExitClock = std::chrono::steady_clock;

struct ListedExitHook {
  ExitHook hook;
  const ListedExitHook* next;
};

constinit std::atomic<const ListedExitHook*> exit_hooks{nullptr};
constinit std::atomic<int> threads_delaying_exit{0};
constinit std::atomic<bool> has_exit_lost_patience{false};
constinit std::atomic<ExitClock::time_point> exit_expected_by{};
constinit thread_local int exit_delay_depth = 0;
constinit thread_local bool is_thread_in_exit = false;

int own_exit_delays() noexcept {
  return exit_delay_depth > 0 ? 1 : 0;
}

bool must_yield_to_exit() noexcept {
  return !is_thread_in_exit && ExitClock::now() < exit_expected_by.load();
}

// It runs many times in one exit. Others are held back only for a moment after each, since a later
// handler may join one of them.
void await_exit_delays() noexcept {
  constexpr std::chrono::seconds longest_delay(10);
  constexpr std::chrono::seconds time_to_exit(1);
  const NoCancellation uninterrupted;
  is_thread_in_exit = true;
  exit_expected_by = ExitClock::time_point::max();
  has_exit_lost_patience = has_exit_lost_patience || !wait_for(longest_delay, [] {
                             return threads_delaying_exit <= own_exit_delays();
                           });
  const ListedExitHook* const first = exit_hooks;
  for (const auto step : {&ExitHook::hold_back, &ExitHook::await, &ExitHook::let_go}) {
    for (const ListedExitHook* listed = first; listed != nullptr; listed = listed->next) {
      (listed->hook.*step)();
    }
  }
  exit_expected_by = ExitClock::now() + time_to_exit;
}

// For an exit on another thread than the main one, this is the best that can be done.
void renew_exit_handler() noexcept {
  call_at_exit([](int /*status*/, void* /*unused*/) { await_exit_delays(); });
}

// Note [Ahead of a library's destructors]
// Exit handlers run in the reverse order of their registration, and a library registers more of its
// own while it loads and while it is first used. No handler of ours can be ahead of those. But exit
// destroys the calling thread's thread-locals before it runs any handler, and the main thread's are
// destroyed at no other time. Only the main thread can ask for that, and it may never run any code
// of a plugin, so the core asks for them all. Nothing is destroyed by it.
[[gnu::constructor]] void install_exit_delay() {
  on_fork_child([]() noexcept {
    threads_delaying_exit = own_exit_delays();
    exit_expected_by = ExitClock::time_point();
  });
  if (thread_id() == process_id()) {
    call_at_thread_end([](void* /*unused*/) { await_exit_delays(); });
  }
}

}  // namespace

ExitDelay::ExitDelay() noexcept {
  if (exit_delay_depth++ > 0) {
    return;
  }
  // The count comes before the check, and exit does the opposite, so one sees the other.
  for (++threads_delaying_exit; must_yield_to_exit(); ++threads_delaying_exit) {
    --threads_delaying_exit;
    wait_for(std::chrono::minutes(1), [] { return !must_yield_to_exit(); });
  }
  renew_exit_handler();
}

ExitDelay::~ExitDelay() {
  if (--exit_delay_depth == 0) {
    renew_exit_handler();
    --threads_delaying_exit;
  }
}

void add_exit_hook(const ExitHook& hook) {
  auto* listed = new ListedExitHook{hook, exit_hooks};
  while (!exit_hooks.compare_exchange_weak(listed->next, listed)) {
  }
}

}  // namespace plugpu::core
