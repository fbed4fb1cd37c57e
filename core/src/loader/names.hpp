#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "loader/problem.hpp"

// The names of backends, and of the files that provide them.
namespace plugpu::core {

// [a-z][a-z0-9_]*
bool is_identifier(std::string_view text) noexcept;

// An identifier that is not reserved.
bool is_backend_name(std::string_view text) noexcept;

// Without blanks, in lower case, and with "rocm" as "hip".
std::string canonical_backend_name(std::string_view text);

struct PluginFileName {
  std::string backend;
  MaybeProblem mistake;  // The name only resembles [lib]plugpu-<backend>[-<variant>].so.
};

// None for a name that is nothing like a plugin's.
std::optional<PluginFileName> parse_plugin_file_name(std::string_view name);

}  // namespace plugpu::core
