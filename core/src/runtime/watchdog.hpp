#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <vector>

#include "backend/records.hpp"
#include "base/lock.hpp"
#include "platform/semaphore.hpp"
#include "runtime/outcome.hpp"

namespace plugpu::core {

// A word in host memory that one device's streams store growing values in.
struct WatchedWord {
  struct Store {
    std::uint64_t value;
    Outcome outcome;
  };

  [[nodiscard]] std::uint64_t load() const noexcept {
    return std::atomic_ref(*word).load(std::memory_order_acquire);
  }

  std::uint64_t* word = nullptr;

  // The watchdog's.
  std::uint64_t expected = 0;
  std::list<Store> unsettled;
  bool is_watched = false;
};

// A lost device stores nothing, so those who wait for it would wait for ever. While a device has
// stores to come, a thread asks it now and then whether it is lost. If so, the thread fails the
// outcomes of those stores, and then ends the waits itself.
//
// Each device has its own, since a question can be stuck behind a driver call that drains a device,
// which may be waiting for the lost one.
class Watchdog {
 public:
  explicit Watchdog(Device& device) noexcept : device_(device) {}

  // False if the system refuses a thread.
  bool start();

  // Call it when the store of `value` is queued, and before any wait for it is.
  void expect(WatchedWord& word, std::uint64_t value);

  // Of the store that was expected last.
  Outcome outcome_of(WatchedWord& word);

  // For a store that will never come, since earlier work of its stream has failed. The device
  // counts as lost from then on, whatever it says when it is asked.
  void note_failure(plugpu_status status) noexcept { reported_failure_ = status; }

 private:
  static void* run(void* self);
  void watch();
  SharedFailure find_failure() noexcept;
  bool settle_arrived() noexcept;
  void end_all_waits(const SharedFailure& loss) noexcept;

  Device& device_;
  std::atomic<bool> started_{false};
  std::atomic<plugpu_status> reported_failure_{PLUGPU_OK};
  Semaphore wake_;
  Lock lock_{Lock::Rank::arena};  // Outcomes are settled under it.
  std::vector<WatchedWord*> watched_;
  bool has_news_ = false;
  bool is_asleep_ = true;
  SharedFailure loss_;
};

}  // namespace plugpu::core
