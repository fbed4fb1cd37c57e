#pragma once

#include <cstdint>
#include <plugpu/sdk/table.hpp>
#include <string_view>

namespace plugpu::cuda_hip {

// While this lives, a fork or an exit on another thread waits for it, up to a time limit.
//
// A child that is forked during dlopen inherits a dynamic linker in the middle of a change. An exit
// runs a vendor library's static destructors while another thread may still be inside the library,
// and shuts the driver down while another thread may be loading a module.
class ForkAndExitDelay {
 public:
  // Work on the CPU ends by itself, so it is waited for longer. A call that uses a GPU may be
  // waiting for a stream that never moves again. No fork waits for work `in_forking_driver`: it is
  // on the CPU, but may itself be waiting for a thread of the driver that forks to run a linker.
  enum class Work : std::uint8_t { on_cpu, on_gpu, in_forking_driver };

  // Waits if a fork is under way. If another thread is exiting, it gives the process a moment to
  // end, so that a detached thread gets no error that it never expected.
  explicit ForkAndExitDelay(Work work);
  ~ForkAndExitDelay();
  ForkAndExitDelay(const ForkAndExitDelay&) = delete;
  ForkAndExitDelay& operator=(const ForkAndExitDelay&) = delete;

  // For exit handlers: waits for the delays of other threads.
  static void await_before_exit() noexcept;

  // On the main thread, has its exit wait so before any exit handler runs. False on any other.
  static bool watch_if_main_thread() noexcept;

  // Has exit call `await` after each such wait, while no delay can begin. It keeps one function.
  static void also_await_before_exit(void (*await)() noexcept) noexcept;

  // The extension through which the core makes exit wait, if `name` is its name. Otherwise null.
  static const void* exit_hook(std::string_view name) noexcept;
};

// The `extension` of a plugin that has delays.
template <typename Plugin>
const void* standard_extension_or_exit_hook(std::string_view name) noexcept {
  const void* hook = ForkAndExitDelay::exit_hook(name);
  return hook != nullptr ? hook : sdk::standard_extension<Plugin>(name);
}

}  // namespace plugpu::cuda_hip
