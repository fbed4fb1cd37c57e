#pragma once

#include <cstdint>

#include "runtime/fence.hpp"
#include "runtime/host_pages.hpp"
#include "runtime/watchdog.hpp"

// Note [Waiting across backends]
// A stream waits for another backend by waiting on a counter in host memory, which a stream of that
// backend stores to. No thread of ours lies on the way, and a host function only on a device
// without counters (host_counter.hpp). Three rules keep that free of deadlock:
// - A wait is queued only after the store that will end it. So waits point back in time, and a
//   driver call that drains a device (a free, a module load) always comes back.
// - A counter has one stream that stores to it at a time, so it only grows.
// - If that stream's device is lost, its Watchdog ends the wait.
namespace plugpu::core {

// Each readies the device for that side. False if it cannot, and the caller must do the waiting.
bool prepare_counter_waits(Device& device);
bool prepare_counter_stores(Device& device);

// Never freed, as the plugin ABI promises. One thread at a time.
class Counter {
 public:
  // The device is the one that stores, and has been prepared for that.
  explicit Counter(Device& device);

  // Queues a store of the next value on `stream`, and gives that value.
  std::uint64_t queue_store(Stream& stream);

  // For a counter that a thread stores to in place of a stream. Its device needs no preparing.
  std::uint64_t promise_store() noexcept { return ++queued_; }
  void store_from_host(std::uint64_t value) const noexcept {
    std::atomic_ref(*word_.word).store(value, std::memory_order_release);
  }

  // Makes later work on `stream` wait for a value that queue_store() or promise_store() gave.
  void queue_wait(Stream& stream, std::uint64_t value);

  // These three are about the latest store.
  [[nodiscard]] bool has_arrived() const noexcept { return word_.load() >= queued_; }
  [[nodiscard]] Outcome outcome() { return watchdog_.outcome_of(word_); }
  [[nodiscard]] Fence fence(Stream& stream) const noexcept {
    return Fence::at_counter(stream, *word_.word, queued_);
  }

 private:
  Watchdog& watchdog_;
  HostPages* page_ = nullptr;
  WatchedWord word_;
  std::uint64_t queued_ = 0;
};

}  // namespace plugpu::core
