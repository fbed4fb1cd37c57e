// PoCL compiles a kernel's last stage at its first launch, on a thread of its own, and crashes if
// exit destroys LLVM's statics meanwhile. So exit first waits for the queued work of PoCL's
// devices: for some seconds at most, and not for long behind a host function that blocks.
#pragma once

#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::opencl {

class Device;
class Stream;

// Covers a call in which a driver may start or run its compiler, or queue work for it. Exit waits
// for those that have begun, and holds back the rest. Make it before taking a lock or entering a
// Once.
class DriverWork {
  cuda_hip::ForkAndExitDelay delay_{cuda_hip::ForkAndExitDelay::Work::in_forking_driver};
};

// Puts our exit handler ahead of all that libraries have registered so far.
void add_exit_handler() noexcept;

// Called once, when the devices are known.
void delay_exit_for_pocl();

// Exit runs the newest handler first, and LLVM adds some as it works. So each build is followed by
// this, which puts ours before them again.
void renew_exit_delay(Device& device);

// Renews the delay when a kernel's first launch is queued, and again when it has run.
class LaunchWatch {
 public:
  // After each launch, by one thread at a time.
  void note(Stream& stream) noexcept;

 private:
  bool has_seen_one_ = false;
};

}  // namespace plugpu::opencl
