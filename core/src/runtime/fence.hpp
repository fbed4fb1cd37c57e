#pragma once

#include <memory>
#include <vector>

#include "runtime/stream.hpp"

namespace plugpu::core {

// Stands for the work queued so far on a stream, or on a whole device. It works whether the stream
// is destroyed or captured then or later, never disturbs a capture, and never fails: where no event
// can be recorded it tries again when asked, and a wait for the device settles it in any case.
// One thread at a time, with no Lock held.
class Fence {
 public:
  explicit Fence(std::shared_ptr<Stream> stream) noexcept;
  explicit Fence(Device& device);

  [[nodiscard]] bool is_done() noexcept;

  // Blocks, unless a capture or a failure is in the way.
  void try_wait() noexcept;

  [[nodiscard]] const Stream* stream() const noexcept { return stream_.get(); }

 private:
  void try_record() noexcept;

  Device* device_;
  DeviceState* state_;
  std::shared_ptr<Stream> stream_;
  Moment moment_;
  PooledEvent event_;
};

// Drops the fences that are done, and says whether that was all of them.
bool all_done(std::vector<Fence>& fences) noexcept;

// Makes later work on `waiter` follow the work queued so far on `producer`, a stream of the same
// backend that may have been destroyed.
void order_after(Stream& waiter, Stream& producer);

}  // namespace plugpu::core
