#pragma once

#include <atomic>
#include <memory>

#include "diagnostics/attempt.hpp"
#include "runtime/device_state.hpp"
#include "runtime/event_pool.hpp"

namespace plugpu::core {

// An event that stands in for a stream which cannot be asked, and the tick at which it was last
// recorded. See Note [Moments]. Any thread may read it while another records it.
class StreamMark {
 public:
  StreamMark() = default;
  ~StreamMark() { delete event_.load(); }
  StreamMark(const StreamMark&) = delete;
  StreamMark& operator=(const StreamMark&) = delete;

  // `tick` was taken before this call.
  void record(Device& device, plugpu_native_stream stream, Moment tick) {
    if (PooledEvent* none = nullptr; event_.load() == none) {
      auto made = std::make_unique<PooledEvent>(device);
      if (event_.compare_exchange_strong(none, made.get())) {
        disown(made);
      }
    }
    event_.load()->record(stream);
    advance(tick_, tick);
  }

  [[nodiscard]] Moment tick() const noexcept { return tick_.load(); }  // 0 until it is recorded.

  // Null unless it follows the work that was queued by then.
  [[nodiscard]] const PooledEvent* after(Moment moment) const noexcept {
    return tick() > moment ? event_.load() : nullptr;
  }

  // Its tick if the stream has reached that, and else 0.
  [[nodiscard]] Moment reached() const noexcept {
    const Moment recorded_at = tick();
    return recorded_at != 0 && event_.load()->is_over() ? recorded_at : 0;
  }

 private:
  std::atomic<PooledEvent*> event_{nullptr};
  std::atomic<Moment> tick_{0};
};

}  // namespace plugpu::core
