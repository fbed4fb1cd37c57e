#include "settings.hpp"

#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>

#include <charconv>
#include <string>

namespace plugpu::cpu {

std::string_view trimmed(std::string_view text) noexcept {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::uint64_t NumberSetting::read() const {
  const std::string_view text = trimmed(sdk::setting(name).value_or(""));
  if (text.empty()) {
    return fallback;
  }
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
    throw sdk::Error(PLUGPU_INIT_FAILED, std::string(variable) + " (the setting " + name +
                                             ") must be a whole number from " +
                                             std::to_string(least) + " to " + std::to_string(most) +
                                             ", not \"" + std::string(text) + '"');
  }
  return value;
}

}  // namespace plugpu::cpu
