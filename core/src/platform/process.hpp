#pragma once

#include <cstdint>
#include <string_view>

// This process, as the system knows it.
namespace plugpu::core {

std::int32_t process_id() noexcept;
std::int32_t thread_id() noexcept;

// The effective one.
std::uint32_t user_id() noexcept;

// Has exit() call `handler`, before those that were registered earlier. Unlike atexit(), it leaves
// no import that could be mistaken for a static's destructor.
void call_at_exit(void (*handler)(int status, void* unused)) noexcept;

// Has this thread call `handler` as it ends, or calls exit(), which is before any exit handler. It
// too leaves no import that could be mistaken for a destructor's.
void call_at_thread_end(void (*handler)(void* unused)) noexcept;

// In one write, which keeps lines whole, and takes no stdio lock that a fork could leave held.
void write_to_stderr(std::string_view text) noexcept;

}  // namespace plugpu::core
