#include "waits.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <thread>

#include "loans.hpp"

namespace plugpu::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds between_signal_checks{20};

bool gets_signals() {
  return syscall(SYS_gettid) == getpid();
}

// Calls `try_until(deadline)` without the lock until that gives true.
void heeding_signals(auto try_until) {
  const auto attempt = [&] {
    const WithoutGil unlocked;
    return try_until(Clock::now() + between_signal_checks);
  };
  while (!attempt()) {
    if (PyErr_CheckSignals() != 0) {
      nb::raise_python_error();
    }
  }
}

// A driver's own wait cannot be interrupted. The pauses add at most a 64th to the time.
void poll(const Event& event) {
  constexpr int waited_per_pause = 64;
  constexpr std::chrono::microseconds shortest_pause{50};
  constexpr std::chrono::microseconds longest_pause{1000};
  const auto start = Clock::now();
  heeding_signals([&](Clock::time_point deadline) {
    while (!event.is_done()) {
      const auto now = Clock::now();
      if (now > deadline) {
        return false;
      }
      const Clock::duration pause = (now - start) / waited_per_pause;
      pause < shortest_pause
          ? std::this_thread::yield()
          : std::this_thread::sleep_for(std::min<Clock::duration>(pause, longest_pause));
    }
    return true;
  });
}

void finish_waiting(const auto& waited) {
  {
    const WithoutGil unlocked;
    waited.synchronize();
  }
  return_loans();
}

// Nothing tells whether a whole device is idle, so another thread does the waiting.
void wait_on_other_thread(Device device) {
  // One that was interrupted may still have a failure to report. A forked child has none of these.
  static auto& waits = *new std::map<std::pair<pid_t, Device>, std::future<void>>;
  std::future<void>& outcome = waits[{getpid(), device}];
  const auto collect = [&outcome] {
    heeding_signals([&](Clock::time_point deadline) {
      return !outcome.valid() || outcome.wait_until(deadline) == std::future_status::ready;
    });
    if (outcome.valid()) {
      outcome.get();
    }
  };
  collect();
  std::packaged_task<void()> task([device] { device.synchronize(); });
  std::future<void> next = task.get_future();
  std::thread(std::move(task)).detach();
  outcome = std::move(next);
  collect();
  return_loans();
}

}  // namespace

// Before 3.13.8, Python ends a daemon thread that asks for the lock during shutdown by unwinding
// it, which aborts the process at the first frame that cannot throw. Such a thread stops here
// instead.
WithoutGil::~WithoutGil() {
  struct Stop {
    ~Stop() {
      while (*is_unwinding) {
        pause();
      }
    }
    const bool* is_unwinding;
  };
  const auto lock_again = [this]() __attribute__((noinline)) {
    bool is_unwinding = true;
    const Stop stop{&is_unwinding};
    PyEval_RestoreThread(state_);
    is_unwinding = false;
  };
  lock_again();
}

void wait_for(StreamView stream) {
  if (gets_signals() && !stream.is_capturing() && !stream.is_done()) {
    poll(stream.record());
  }
  finish_waiting(stream);
}

void wait_for(const Event& event) {
  if (gets_signals()) {
    poll(event);
  }
  finish_waiting(event);
}

void wait_for(Device device) {
  if (gets_signals() && !device.current_stream().is_capturing()) {
    wait_on_other_thread(device);
  } else {
    finish_waiting(device);
  }
}

}  // namespace plugpu::python
