#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace plugpu::command {

// Removes the text up to and including the separator, and gives what came before it.
std::string_view take_until(std::string_view& text, char separator);

// Foreign text as one line that a terminal only shows. Control characters, marks that reorder text
// and bytes that are not UTF-8 become escapes such as \x1b.
std::string printable(std::string_view text);

// The same, for text whose line breaks mean something.
std::vector<std::string> printable_lines(std::string_view text);

// How many columns printable text takes.
std::size_t display_width(std::string_view text);

// Breaks printable text at blanks. A longer word, such as a path, stays whole so it can be copied.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace plugpu::command
