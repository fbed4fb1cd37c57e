#pragma once

namespace plugpu::core {

// An extension between the core and the plugins that ship with it, which is no part of the ABI. The
// exiting thread calls the three in order, each for every plugin before the next.
struct ExitHook {
  static constexpr const char* name = "plugpu.private.exit_hook.1";

  void (*hold_back)() noexcept;  // No other thread begins work that exit would have to wait for.
  void (*await)() noexcept;      // Waits for such work as has begun.
  void (*let_go)() noexcept;     // Others may begin again, if the process does not end soon.
};

}  // namespace plugpu::core
