#include "runtime/counter.hpp"

#include <deque>
#include <mutex>

#include "backend/dispatch.hpp"
#include "platform/fork.hpp"
#include "runtime/host_counter.hpp"
#include "runtime/per_device.hpp"

namespace plugpu::core {
namespace {

struct CounterPages {
  // Each has its cache lines to itself, since different devices write them.
  static constexpr std::size_t counter_size = 128;
  static constexpr std::size_t page_size = 512 * counter_size;

  Lock lock;
  std::deque<HostPages> pages;
  std::size_t used = page_size;
};

// A driver may have kept its pinned pages out of the child, which has no watchdogs either.
[[gnu::constructor]] void forget_counters_after_fork() {
  on_fork_child([]() noexcept {
    abandon_immortal<CounterPages>();
    PerDevice<Watchdog>::forget();
  });
}

// Which of a device's two sides are made of host functions.
struct HostSides {
  explicit HostSides(Device& /*device*/) {}

  std::atomic<bool> waits{false};
  std::atomic<bool> stores{false};
};

bool is_on_host(Device& device, std::atomic<bool> HostSides::*side) {
  return has_host_counters(*device.backend) && PerDevice<HostSides>::of(device).*side;
}

template <typename Entry>
bool prepare_side(Device& device, std::atomic<bool> HostSides::*side, const char* operation,
                  Entry prepare) {
  if (is_on_host(device, side) || call_if_supported(device, operation, prepare)) {
    return true;
  }
  if (!has_host_counters(*device.backend)) {
    return false;
  }
  PerDevice<HostSides>::of(device).*side = true;
  return true;
}

}  // namespace

bool prepare_counter_waits(Device& device) {
  return prepare_side(device, &HostSides::waits, "counter_prepare",
                      device.backend->ext.counter.prepare);
}

bool prepare_counter_stores(Device& device) {
  const plugpu_ext_counter& entries = device.backend->ext.counter;
  const bool is_prepared =
      entries.prepare_store != nullptr
          ? prepare_side(device, &HostSides::stores, "counter_prepare_store", entries.prepare_store)
          : prepare_side(device, &HostSides::stores, "counter_prepare", entries.prepare);
  return is_prepared && PerDevice<Watchdog>::of(device).start();
}

Counter::Counter(Device& device) : watchdog_(PerDevice<Watchdog>::of(device)) {
  auto& all = immortal<CounterPages>();
  const std::lock_guard guard(all.lock);
  if (all.used == CounterPages::page_size) {
    all.pages.emplace_back(CounterPages::page_size);
    all.used = 0;
  }
  page_ = &all.pages.back();
  word_.word = reinterpret_cast<std::uint64_t*>(page_->data() + all.used);
  all.used += CounterPages::counter_size;
}

std::uint64_t Counter::queue_store(Stream& stream) {
  if (is_on_host(stream.device, &HostSides::stores)) {
    queue_host_store(stream, watchdog_, word_, queued_ + 1);
  } else {
    page_->pin_for(stream.device);
    call_on(stream.device, "counter_store", stream.device.backend->ext.counter.store, stream.native,
            word_.word, queued_ + 1);
  }
  watchdog_.expect(word_, ++queued_);
  return queued_;
}

void Counter::queue_wait(Stream& stream, std::uint64_t value) {
  if (is_on_host(stream.device, &HostSides::waits)) {
    queue_host_wait(stream, word_, value);
    return;
  }
  page_->pin_for(stream.device);
  call_on(stream.device, "counter_wait", stream.device.backend->ext.counter.wait, stream.native,
          static_cast<const std::uint64_t*>(word_.word), value);
}

}  // namespace plugpu::core
