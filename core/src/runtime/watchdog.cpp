#include "runtime/watchdog.hpp"

#include <chrono>
#include <mutex>
#include <thread>

#include "diagnostics/attempt.hpp"
#include "platform/process.hpp"
#include "platform/workers.hpp"
#include "runtime/in_flight_count.hpp"
#include "runtime/loss_probe.hpp"

namespace plugpu::core {
namespace {

constexpr std::chrono::milliseconds watch_interval{5};
constexpr unsigned rounds_in_a_second = std::chrono::seconds(1) / watch_interval;

// Waking the thread would be a large part of a small copy, so it stays up for a while.
constexpr unsigned idle_rounds_before_sleep = rounds_in_a_second;

constexpr std::uint64_t beyond_every_store = (std::uint64_t{1} << 62) - 1;

constinit std::atomic<bool> is_exiting{false};
constinit InFlightCount probes_under_way;

// A driver must not be called while its own exit handlers run. Those were registered before this
// one, and so run after it. Probing starts again if a store is still to come a second later: the
// exit may be waiting for it.
void stop_probing(int /*status*/, void* /*unused*/) {
  is_exiting = true;
  probes_under_way.wait_until_zero(std::chrono::seconds(1));
}

SharedFailure find_loss_unless_exiting(Device& device) noexcept {
  const InFlightCount::Entry probing(probes_under_way);
  constinit static thread_local unsigned rounds_since_exit = 0;
  return is_exiting && ++rounds_since_exit < rounds_in_a_second ? nullptr : find_loss(device);
}

void end_waits(const WatchedWord& word) noexcept {
  std::atomic_ref(*word.word).store(beyond_every_store, std::memory_order_release);
}

// Says whether more is to come.
bool settle_stores(WatchedWord& word) noexcept {
  const std::uint64_t stored = word.load();
  while (!word.unsettled.empty() && word.unsettled.front().value <= stored) {
    word.unsettled.front().outcome.settle(nullptr);
    word.unsettled.pop_front();
  }
  return stored < word.expected;
}

}  // namespace

bool Watchdog::start() {
  if (started_.load()) {
    return true;
  }
  prepare_loss_probe(device_);
  // Threads that race may each start one. All but one of those sleep for ever.
  if (!start_thread("plugpu-watchdog", run, this)) {
    return false;
  }
  started_ = true;
  call_at_exit(stop_probing);
  return true;
}

void Watchdog::expect(WatchedWord& word, std::uint64_t value) {
  std::unique_lock guard(lock_);
  if (!word.is_watched) {
    watched_.push_back(&word);
    word.is_watched = true;
  }
  word.expected = value;
  has_news_ = true;
  const bool must_wake = std::exchange(is_asleep_, false);
  guard.unlock();
  if (must_wake) {
    wake_.post();
  }
}

Outcome Watchdog::outcome_of(WatchedWord& word) {
  Outcome outcome = Outcome::pending();
  const std::lock_guard guard(lock_);
  if (loss_ != nullptr) {
    outcome.settle(loss_);
  } else if (settle_stores(word)) {
    word.unsettled.push_back({word.expected, outcome});
  } else {
    return {};
  }
  return outcome;
}

void* Watchdog::run(void* self) {
  for (auto& watchdog = *static_cast<Watchdog*>(self);;) {
    watchdog.wake_.wait();
    watchdog.watch();
  }
}

void Watchdog::watch() {
  for (unsigned idle_rounds = 0;;) {
    std::this_thread::sleep_for(watch_interval);
    std::unique_lock guard(lock_);
    // After a loss, a store that was on its way may have lowered a word again.
    const bool is_awaited = loss_ == nullptr && settle_arrived();
    if (loss_ != nullptr) {
      end_all_waits(loss_);
    }
    idle_rounds = std::exchange(has_news_, false) || is_awaited ? 0 : idle_rounds + 1;
    if (idle_rounds == idle_rounds_before_sleep) {
      is_asleep_ = true;
      return;
    }
    guard.unlock();
    if (const SharedFailure loss = is_awaited ? find_failure() : nullptr) {
      guard.lock();
      settle_arrived();
      loss_ = loss;
      end_all_waits(loss);
    }
  }
}

SharedFailure Watchdog::find_failure() noexcept {
  SharedFailure loss = find_loss_unless_exiting(device_);
  if (const plugpu_status status = reported_failure_; loss == nullptr && status != PLUGPU_OK) {
    attempt(PLUGPU_LOG_ERROR, "reporting failed work", [&] {
      loss = dependent_failure(
          device_, Failure(status, fmt::format("earlier work failed ({})", status_name(status))));
    });
  }
  return loss;
}

bool Watchdog::settle_arrived() noexcept {
  std::erase_if(watched_, [](WatchedWord* word) {
    word->is_watched = settle_stores(*word);
    return !word->is_watched;
  });
  return !watched_.empty();
}

void Watchdog::end_all_waits(const SharedFailure& loss) noexcept {
  for (WatchedWord* word : watched_) {
    for (const WatchedWord::Store& store : std::exchange(word->unsettled, {})) {
      store.outcome.settle(loss);
    }
    end_waits(*word);
  }
}

}  // namespace plugpu::core
