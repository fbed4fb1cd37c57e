#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace plugpu::command {

enum class Format { text, json, tap };

enum class Style { plain, strong, faint, good, caution, bad };

// Takes stdout for the command alone, so that what a plugin or a driver prints goes to stderr and
// cannot break a JSON document. Call it before anything else here.
void claim_stdout();

// Writes to stdout, and throws Stop if that fails.
void print(std::string_view text);

// Writes "plugpu: message" to stderr.
void print_error(std::string_view message);

// Text for stdout, in colour if that is a terminal and the user has not asked for none.
std::string styled(std::string_view text, Style style);

// Foreign text of any number of lines, made printable, indented and wrapped.
std::string paragraph(std::string_view text, std::size_t indent, Style style = Style::plain);

// A line on stderr that says what is going on, if stderr is a terminal. Printing erases it.
void show_progress(std::size_t done, std::size_t total, std::string_view activity);
void erase_progress();

}  // namespace plugpu::command
