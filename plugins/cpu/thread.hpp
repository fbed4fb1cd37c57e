#pragma once

#include <csignal>

namespace plugpu::cpu {

// Threads inherit the mask of the thread that starts them. Those started in this scope never take a
// signal that is meant for the host.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept;
  ~SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

// Starts a detached thread with signals blocked. Gives 0, or the errno value of the failure.
[[nodiscard]] int start_thread(void* (*body)(void*), void* argument) noexcept;

// Waiting for something that wakes nobody: yields at first, then sleeps ever longer.
class Backoff {
 public:
  void pause() noexcept;

 private:
  unsigned rounds_ = 0;
};

}  // namespace plugpu::cpu
