#include "event.hpp"

#include <plugpu/abi/plugin.h>
#include <plugpu/sdk/error.hpp>

#include <chrono>

namespace plugpu::cpu {
namespace {

std::int64_t now_ns() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Event::Event(std::uint32_t flags)
    : stamp_((flags & PLUGPU_EVENT_TIMED) != 0 ? std::make_shared<Stamp>(0) : nullptr) {}

void Event::record(Stream& stream) {
  if (stream.is_captured()) {
    recording_ = stream.recording();
    return;
  }
  if (stamp_ != nullptr) {
    take_time(stream);
  }
  mark_.store(mark_end(stream), std::memory_order_release);
}

bool Event::is_done() const noexcept {
  const Mark mark = mark_.load(std::memory_order_acquire);
  if (mark == Mark::passed) {
    return true;
  }
  const Position position = locate(mark);
  return position.stream->has_passed(position.ticket);
}

void Event::synchronize() const {
  if (const Mark mark = mark_.load(std::memory_order_acquire); mark != Mark::passed) {
    const Position position = locate(mark);
    position.stream->wait_for(position.ticket);
  }
}

void Event::make_wait(Stream& stream) const {
  if (recording_ != nullptr) {
    stream.enter_capture(recording_);
    return;
  }
  if (const Mark mark = mark_.load(std::memory_order_acquire); mark != Mark::passed) {
    const Position position = locate(mark);
    if (position.stream != &stream && !position.stream->has_passed(position.ticket)) {
      stream.enqueue(position);
    }
  }
}

double Event::milliseconds_since(const Event& start) const {
  const std::chrono::nanoseconds elapsed(nanoseconds() - start.nanoseconds());
  return std::chrono::duration<double, std::milli>(elapsed).count();
}

void Event::take_time(Stream& stream) {
  if (stream.is_idle()) {
    stamp_->store(now_ns(), std::memory_order_release);
    return;
  }
  const std::int64_t pending = --serial_;
  stamp_->store(pending);
  stream.enqueue([stamp = stamp_, pending] {
    std::int64_t expected = pending;
    stamp->compare_exchange_strong(expected, now_ns());
  });
}

std::int64_t Event::nanoseconds() const {
  const std::int64_t time = stamp_ != nullptr ? stamp_->load() : 0;
  if (time <= 0) {
    throw sdk::Error(PLUGPU_INVALID_STATE,
                     "an event has no time: it is untimed or pending, or was pending at a fork");
  }
  return time;
}

}  // namespace plugpu::cpu
