#pragma once

#include <string_view>
#include <vector>

namespace plugpu::core {

struct IncludeLine {
  std::string_view operand;  // With its quotes or angle brackets. A part of the text.

  [[nodiscard]] bool is_quoted() const noexcept { return operand.front() == '"'; }
  [[nodiscard]] std::string_view name() const { return operand.substr(1, operand.size() - 2); }
};

struct IncludeLines {
  std::vector<IncludeLine> lines;
  // False if only a preprocessor could tell which files the text reads, as with `#include MACRO`.
  bool are_all = true;
};

// Every #include outside comments and literals, whatever conditions surround it.
IncludeLines find_include_lines(std::string_view text);

}  // namespace plugpu::core
