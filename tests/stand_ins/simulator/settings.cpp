#include "simulator/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string>

#include "simulator/vendor.hpp"

namespace standin {

std::string_view text_setting(const char* name) {
  const char* value = std::getenv((std::string(vendor().variable_prefix) + name).c_str());
  return value != nullptr ? value : "";
}

std::int64_t number_setting(const char* name, std::int64_t fallback) {
  const std::string_view text = text_setting(name);
  std::from_chars(text.data(), text.data() + text.size(), fallback);
  return fallback;
}

int driver_version() {
  return static_cast<int>(number_setting("VERSION", vendor().version));
}

bool is_missing(std::string_view symbol) {
  for (std::string_view rest = text_setting("MISSING"); !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(','));
    if (entry.ends_with('*') ? symbol.starts_with(entry.substr(0, entry.size() - 1))
                             : symbol == entry) {
      return true;
    }
    rest.remove_prefix(std::min(rest.size(), entry.size() + 1));
  }
  return false;
}

}  // namespace standin
