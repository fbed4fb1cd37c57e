#pragma once

#include <fmt/core.h>
#include <plugpu/abi/types.h>

namespace plugpu::core {

// Sends one line to the host's callback, or to stderr under the "log" setting. Hold no Lock.
void write_log(plugpu_log_level level, fmt::string_view format,
               fmt::format_args arguments) noexcept;

template <typename... Args>
[[gnu::cold]] void log(plugpu_log_level level, fmt::format_string<Args...> format,
                       Args... arguments) noexcept {
  write_log(level, format, fmt::make_format_args(arguments...));
}

}  // namespace plugpu::core
