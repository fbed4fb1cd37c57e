#include "platform/process.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

// glibc has it since 2.18, in no header. `library` is any address in the caller's.
// NOLINTNEXTLINE(*-reserved-identifier, cert-dcl*, *-naming)
extern "C" int __cxa_thread_atexit_impl(void (*handler)(void*), void* argument, void* library);

namespace plugpu::core {

std::int32_t process_id() noexcept {
  return getpid();
}

std::int32_t thread_id() noexcept {
  return static_cast<pid_t>(syscall(SYS_gettid));  // glibc has gettid() only since 2.30.
}

std::uint32_t user_id() noexcept {
  return geteuid();
}

void call_at_exit(void (*handler)(int status, void* unused)) noexcept {
  on_exit(handler, nullptr);
}

void call_at_thread_end(void (*handler)(void* unused)) noexcept {
  __cxa_thread_atexit_impl(handler, nullptr, reinterpret_cast<void*>(handler));
}

void write_to_stderr(std::string_view text) noexcept {
  [[maybe_unused]] const auto written =
      TEMP_FAILURE_RETRY(write(STDERR_FILENO, text.data(), text.size()));
}

}  // namespace plugpu::core
