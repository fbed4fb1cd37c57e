#include "runtime/fence.hpp"

#include "base/failure.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/fork.hpp"
#include "runtime/capture_exclusion.hpp"

namespace plugpu::core {

Fence::Fence(Stream& stream, StreamPosition position) noexcept
    : device_(&stream.device),
      stream_(stream.weak_from_this().lock()),
      moment_(stream.last_work()),
      position_(position) {}

Fence::Fence(Stream& stream) noexcept : Fence(stream, stream.next_position()) {
  try_record();
}

Fence::Fence(Device& device)
    : device_(&device), moment_(state_of(device).now()), position_{.number = moment_} {}

Fence Fence::lazy(Stream& stream) noexcept {
  return {stream, stream.next_position()};
}

Fence Fence::at_counter(Stream& stream, const std::uint64_t& counter,
                        std::uint64_t value) noexcept {
  Fence fence = lazy(stream);
  fence.counter_ = &counter;
  fence.counter_value_ = value;
  fence.fork_generation_ = fork_generation();
  return fence;
}

void Fence::move_to_now() noexcept {
  position_ = stream_->next_position();
  moment_ = stream_->last_work();
  event_.reset();
  counter_ = nullptr;
}

void Fence::try_record() noexcept {
  const Stream::Visit visit(*stream_);
  if (visit.look() != Stream::Visit::Found::open) {
    return;
  }
  attempt(PLUGPU_LOG_DEBUG, "marking a point in a stream", [&] {
    std::shared_ptr<const PooledEvent> event;
    try {
      event = std::make_shared<const PooledEvent>(*device_);
      event->record(stream_->native);
    } catch (const Failure& failure) {
      if (failure.status() == PLUGPU_DEVICE_LOST) {
        moment_ = 0;  // Done: a lost device runs nothing, and every stream is past moment 0.
      }
      throw;
    }
    // If the program began a capture just then, the event is part of its graph and must not be
    // queried.
    if (!stream_->is_exposed() || visit.look() != Stream::Visit::Found::captured) {
      event_ = std::move(event);
    }
  });
}

bool Fence::is_done() noexcept {
  if (!is_running(*device_)) {
    return true;
  }
  if (stream_ == nullptr) {
    return device_->state.load()->reached.load() > moment_;
  }
  if (counter_ != nullptr) {
    return fork_generation_ != fork_generation() || stream_->has_passed(moment_) ||
           __atomic_load_n(counter_, __ATOMIC_ACQUIRE) >= counter_value_;
  }
  if (event_ == nullptr && !stream_->has_passed(moment_)) {
    stream_->refresh();
    if (stream_->has_finished()) {
      return true;
    }
    if (!stream_->has_passed(moment_)) {
      try_record();
    }
  }
  return stream_->has_passed(moment_) || (event_ != nullptr && event_->is_over());
}

void Fence::try_wait() noexcept {
  if (counter_ != nullptr) {
    for (Backoff backoff; !is_done();) {
      backoff.pause();
    }
  }
  if (is_done()) {
    return;
  }
  attempt(PLUGPU_LOG_DEBUG, "waiting for a stream", [&] {
    if (event_ != nullptr) {
      event_->synchronize();
    } else {
      wait_unless_captured(*device_);
    }
  });
}

std::vector<Fence> fences_on(const Streams& streams) {
  std::vector<Fence> fences;
  fences.reserve(streams.size());
  for (const auto& stream : streams) {
    fences.emplace_back(*stream);
  }
  return fences;
}

void order_after(Stream& waiter, Stream& producer, Moment moment) {
  if (producer.has_finished()) {
    return;
  }
  {
    const PooledEvent event(producer.device);  // Outside the visit, as it may empty the cache.
    const Stream::Visit visit(producer);
    switch (visit.look()) {
      case Stream::Visit::Found::idle:
        return;
      case Stream::Visit::Found::open:
        event.record(producer.native);
        waiter.wait_for(event.native());
        return;
      case Stream::Visit::Found::closed:
        if (const PooledEvent* end = producer.end()) {
          waiter.wait_for(end->native());
          return;
        }
        break;
      case Stream::Visit::Found::elsewhere:
        if (const PooledEvent* mark = producer.mark_after(moment)) {
          waiter.wait_for(mark->native());
        } else {
          event.record(nullptr);  // The default stream follows every per-thread stream.
          waiter.wait_for(event.native());
        }
        return;
      case Stream::Visit::Found::captured:
        break;
    }
  }
  // No event can be had. Waiting for the whole device is still right, if no capture forbids it.
  if (!wait_unless_captured(producer.device)) {
    fail(PLUGPU_INVALID_STATE,
         "this work must follow another stream of {}, which a capture puts out of reach. "
         "Synchronize the device before the capture begins.",
         producer.device.id.c_str());
  }
}

}  // namespace plugpu::core
