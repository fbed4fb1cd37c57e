#include "loader/names.hpp"

namespace plugpu::core {

bool is_identifier(std::string_view text) noexcept {
  return !text.empty() && text.front() >= 'a' && text.front() <= 'z' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

bool is_backend_name(std::string_view text) noexcept {
  return is_identifier(text) && text != "gpu" && text != "rocm";
}

std::string canonical_backend_name(std::string_view text) {
  std::string name = folded(text);
  return name == "rocm" ? "hip" : name;
}

std::optional<PluginFileName> parse_plugin_file_name(std::string_view name) {
  constexpr std::string_view prefix = "plugpu-";
  constexpr std::string_view suffix = ".so";
  constexpr const char* rename = "Name it plugpu-<backend>.so or plugpu-<backend>-<variant>.so.";
  if (constexpr std::string_view lib = "lib"; name.starts_with(lib)) {
    name.remove_prefix(lib.size());
  }
  if (!name.starts_with(prefix) || name.find(suffix) == std::string_view::npos) {
    return std::nullopt;
  }
  name.remove_prefix(prefix.size());
  const std::string_view stem = name.substr(0, name.rfind(suffix));
  PluginFileName parsed{std::string(stem.substr(0, stem.find('-'))), std::nullopt};
  if (!name.ends_with(suffix)) {
    parsed.mistake = problem(rename, "its name does not end in .so");
  } else if (!is_identifier(parsed.backend)) {
    parsed.mistake = problem(rename, "{} is not a backend name, which must match [a-z][a-z0-9_]*",
                             quoted_text(parsed.backend));
  } else if (!is_backend_name(parsed.backend)) {
    parsed.mistake =
        problem("Give the backend another name.", "the name \"{}\" is reserved", parsed.backend);
  }
  return parsed;
}

}  // namespace plugpu::core
