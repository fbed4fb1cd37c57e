#pragma once

#include <map>
#include <mutex>
#include <type_traits>

#include "backend/records.hpp"
#include "base/lock.hpp"

namespace plugpu::core {

// A T for each device, made on first use, from the device if it takes one, and never destroyed.
// Unlike the parts of DeviceState, all of them can be given up in the child of a fork, with
// forget().
template <typename T>
class PerDevice {
 public:
  static T& of(Device& device) {
    auto& all = immortal<PerDevice>();
    std::unique_lock guard(all.lock_);
    std::atomic<T*>& slot = all.slots_[&device];
    guard.unlock();
    if constexpr (std::is_constructible_v<T, Device&>) {
      return made_once(slot, device);
    } else {
      return made_once(slot);
    }
  }

  static void forget() noexcept { abandon_immortal<PerDevice>(); }

 private:
  Lock lock_;
  std::map<const Device*, std::atomic<T*>> slots_;
};

}  // namespace plugpu::core
