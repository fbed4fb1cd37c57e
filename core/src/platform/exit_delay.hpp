#pragma once

#include "platform/exit_hook.hpp"

namespace plugpu::core {

// Makes an exit on another thread wait for the end of a scope, though not for ever.
//
// Exit destroys the statics of a library that is still being opened or started, and the thread that
// is inside it then crashes, or hangs with the dynamic linker's lock.
class ExitDelay {
 public:
  // If another thread is exiting, this gives the process a moment to end first.
  ExitDelay() noexcept;
  ~ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
};

// Has exit wait for a plugin's own delays too. Call it under an ExitDelay.
void add_exit_hook(const ExitHook& hook);

}  // namespace plugpu::core
