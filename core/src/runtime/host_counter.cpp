#include "runtime/host_counter.hpp"

#include <memory>

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"

namespace plugpu::core {
namespace {

struct HostStore {
  Watchdog& watchdog;
  const WatchedWord& word;
  std::uint64_t value;

  void run(plugpu_status earlier_work) const noexcept {
    if (earlier_work == PLUGPU_OK) {
      std::atomic_ref(*word.word).store(value, std::memory_order_release);
    } else {
      watchdog.note_failure(earlier_work);
    }
  }
};

struct HostWait {
  const WatchedWord& word;
  std::uint64_t value;

  // It polls, since the writer may be a device, which wakes nobody.
  void run(plugpu_status earlier_work) const noexcept {
    for (Backoff backoff; earlier_work == PLUGPU_OK && word.load() < value;) {
      backoff.pause();
    }
  }
};

template <typename Step>
void queue_counter_step(Stream& stream, const Step& step) {
  auto kept = std::make_unique<Step>(step);
  void (*const on_turn)(void*, plugpu_status) = [](void* self, plugpu_status earlier_work) {
    std::unique_ptr<Step>(static_cast<Step*>(self))->run(earlier_work);
  };
  call_on(stream.device, "host_function_enqueue", stream.device.backend->ext.host_function.enqueue,
          stream.native, on_turn, static_cast<void*>(kept.get()));
  disown(kept);
}

}  // namespace

void queue_host_store(Stream& stream, Watchdog& watchdog, const WatchedWord& word,
                      std::uint64_t value) {
  queue_counter_step(stream, HostStore{watchdog, word, value});
}

void queue_host_wait(Stream& stream, const WatchedWord& word, std::uint64_t value) {
  if (word.load() < value) {
    queue_counter_step(stream, HostWait{word, value});
  }
}

}  // namespace plugpu::core
