#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"

// Text from users, files and plugins. Nothing here depends on the host's locale.
namespace plugpu::core {

inline constexpr std::string_view blanks = " \t\n\v\f\r";

inline std::string_view or_empty(const char* text) noexcept {
  return text != nullptr ? text : "";
}

// Of an identifier or a number in C++.
constexpr bool is_word_character(char c) noexcept {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

std::string_view trimmed(std::string_view text) noexcept;

// Trimmed, and in lower case.
std::string folded(std::string_view text);

// The parts between separators, as they are, less those that are blank.
std::vector<std::string_view> split_list(std::string_view text, char separator);

// Adds `item` to a list for people: "cpu, cuda".
void append_listed(std::string& list, std::string_view item);

// Digits alone: no sign and no blanks.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10) noexcept;

// Printable, in quotes, and cut short if it would drown the message.
std::string quoted_text(std::string_view text);

// "Permission denied"
std::string errno_text(int error);

}  // namespace plugpu::core
