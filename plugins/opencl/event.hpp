#pragma once

#include <plugpu/abi/plugin.h>

#include <cstdint>
#include <mutex>
#include <utility>

#include "stream.hpp"

namespace plugpu::opencl {

// A cl_event stands for one command, so each record takes another.
class Event {
 public:
  Event(Device& device, std::uint32_t flags)
      : device_(device), is_timed_((flags & PLUGPU_EVENT_TIMED) != 0) {}

  [[nodiscard]] Device& device() const noexcept { return device_; }

  void record(Stream& stream);

  // Null if there was no work to wait for.
  [[nodiscard]] EventRef latest() {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

  // The same, but never null.
  cl_event expose() {
    const std::lock_guard lock(mutex_);
    if (!latest_) {
      latest_ = EventRef::share(Latch(device_).event());
    }
    return latest_.get();
  }

  // By the device's clock, in nanoseconds.
  [[nodiscard]] cl_ulong time();

 private:
  Device& device_;
  bool is_timed_;
  std::mutex mutex_;
  EventRef latest_;
};

}  // namespace plugpu::opencl
