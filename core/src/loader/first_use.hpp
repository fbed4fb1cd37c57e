#pragma once

#include <atomic>
#include <cstdint>

#include "platform/no_cancellation.hpp"

namespace plugpu::core {

// Note [First use]
// A plugin is entered once and started once, so one thread does that while the others wait. Plugin
// code and the host's callbacks run meanwhile, and may call back into plugpu, so this cannot be a
// lock. A thread is refused, and reports the backend as busy, where waiting might never end:
// - the turn is its own, or belongs to a thread that is waiting for one of its own;
// - it is inside the log callback, perhaps on a thread for which the plugin is waiting;
// - a minute has passed, which covers the waits that we cannot see.
// A turn that was taken before a fork is void in the child.
class FirstUse {
 public:
  class Turn {
   public:
    explicit Turn(FirstUse& subject) noexcept;
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    // False if it was refused.
    explicit operator bool() const noexcept { return subject_ != nullptr; }

    // True while this thread has the turn of any backend.
    static bool any_here() noexcept;

   private:
    static void announce_wait(const FirstUse* awaited) noexcept;

    NoCancellation uninterrupted_;
    FirstUse* subject_ = nullptr;
    const Turn* outer_ = nullptr;
  };

 private:
  [[nodiscard]] bool leads_to(std::uint64_t thread) const noexcept;

  std::atomic<std::uint64_t> owner_{0};  // The fork generation, then the thread.
  std::atomic<const FirstUse*> owner_awaits_{nullptr};
};

}  // namespace plugpu::core
