#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace plugpu::core {
namespace {

// The length of the character that `text` starts with, or 0 if it is malformed or not for display.
std::size_t displayable_length(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) {
    return lead >= ' ' && lead <= '~' ? 1 : 0;
  }
  // Anything lower is an overlong form or, in two bytes, a C1 control.
  static constexpr std::array<char32_t, 5> lowest_of_length{0, 0, 0xA0, 0x800, 0x1'0000};
  if (length == 1 || length >= lowest_of_length.size() || length > text.size()) {
    return 0;
  }
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    const auto next = static_cast<unsigned char>(byte);
    if (std::countl_one(next) != 1) {
      return 0;
    }
    code = code << 6U | (next & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  constexpr char32_t last_code = 0x10'FFFF;
  return code < lowest_of_length[length] || code > last_code || surrogate || reorders ? 0 : length;
}

}  // namespace

std::string_view trimmed(std::string_view text) noexcept {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string folded(std::string_view text) {
  std::string result(trimmed(text));
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return result;
}

std::vector<std::string_view> split_list(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!trimmed(part).empty()) {
      parts.push_back(part);
    }
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

void append_listed(std::string& list, std::string_view item) {
  list += list.empty() ? "" : ", ";
  list += item;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) noexcept {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = displayable_length(text);
    if (length == 0) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t longest = 200;
  return fmt::format("\"{}{}\"", printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

std::string errno_text(int error) {
  std::array<char, 128> buffer{};
  return strerror_r(error, buffer.data(), buffer.size());
}

}  // namespace plugpu::core
