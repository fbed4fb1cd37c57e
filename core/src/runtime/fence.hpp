#pragma once

#include <memory>
#include <vector>

#include "runtime/stream_set.hpp"

namespace plugpu::core {

// Stands for the work queued so far on a stream, or on a whole device. It works whether the stream
// is closed or captured then or later, never disturbs a capture, and never fails: where no event
// can be recorded it tries again when asked, and a wait for the device settles it in any case.
// One thread at a time for each copy, with no Lock held.
class Fence {
 public:
  explicit Fence(Stream& stream) noexcept;
  explicit Fence(Device& device);

  // Records no event until it is asked, and may then stand for later work too.
  static Fence lazy(Stream& stream) noexcept;

  // For a stream whose latest work stores `value` in `counter`. It needs no event.
  static Fence at_counter(Stream& stream, const std::uint64_t& counter,
                          std::uint64_t value) noexcept;

  // As assigning lazy() of the same stream, but cheaper.
  void move_to_now() noexcept;

  // Whether the work can no longer run: it is done, or its device is lost.
  [[nodiscard]] bool is_done() noexcept;

  // Blocks, unless a capture or a failure is in the way.
  void try_wait() noexcept;

  [[nodiscard]] Device& device() const noexcept { return *device_; }
  [[nodiscard]] Stream* stream() const noexcept { return stream_.get(); }

  // Fences of one stream are done in this order, and so are those of one device.
  [[nodiscard]] StreamPosition position() const noexcept { return position_; }

 private:
  Fence(Stream& stream, StreamPosition position) noexcept;
  void try_record() noexcept;

  Device* device_;
  std::shared_ptr<Stream> stream_;
  Moment moment_;
  StreamPosition position_;
  std::shared_ptr<const PooledEvent> event_;
  const std::uint64_t* counter_ = nullptr;
  std::uint64_t counter_value_ = 0;
  std::uint32_t fork_generation_ = 0;  // Of `counter_`, which a child may not have mapped.
};

std::vector<Fence> fences_on(const Streams& streams);

// Makes later work on `waiter` follow the work queued so far on `producer`, a stream of the same
// backend that may be closed. It passes on no failure. Work after `moment` may be left out.
void order_after(Stream& waiter, Stream& producer, Moment moment = UINT64_MAX);

}  // namespace plugpu::core
