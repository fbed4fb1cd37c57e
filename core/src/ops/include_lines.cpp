#include "ops/include_lines.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"

namespace plugpu::core {
namespace {

// Takes C++ source apart just far enough to know where a directive can stand.
class SourceReader {
 public:
  explicit SourceReader(std::string_view text) : rest_(text) {}

  IncludeLines read() {
    bool starts_line = true;
    for (skip_space(); !rest_.empty(); skip_space()) {
      const char first = rest_.front();
      if (is_word_character(first)) {
        read_word();
      } else if (first == '"' || first == '\'') {
        skip_literal();
      } else {
        rest_.remove_prefix(1);
        if (first == '#' && starts_line) {
          read_directive();
        }
      }
      starts_line = first == '\n';
    }
    return std::move(found_);
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_word() {
    return take(std::find_if_not(rest_.begin(), rest_.end(), is_word_character) - rest_.begin());
  }

  void skip_past(std::string_view end) {
    take(rest_.find(end));
    take(end.size());
  }

  // Blanks, comments and joined lines, but not the end of a line.
  void skip_space() {
    while (!rest_.empty()) {
      if (rest_.starts_with("/*")) {
        take(2);
        skip_past("*/");
      } else if (rest_.starts_with("//")) {
        skip_until('\n');
      } else if (rest_.starts_with("\\\n")) {
        take(2);
      } else if (rest_.front() != '\n' && blanks.find(rest_.front()) != std::string_view::npos) {
        take(1);
      } else {
        return;
      }
    }
  }

  // Stops at the end of the line too, since text under `#if 0` need not close its quotes.
  void skip_until(char end) {
    while (!rest_.empty() && rest_.front() != end && rest_.front() != '\n') {
      take(rest_.front() == '\\' ? 2 : 1);
    }
  }

  void skip_literal() {
    const char quote = take(1).front();
    skip_until(quote);
    take(rest_.starts_with(quote) ? 1 : 0);
  }

  void read_word() {
    const std::string_view word = take_word();
    if (word.starts_with("__has_include")) {
      found_.are_all = false;
    } else if (word.ends_with('R') && word.size() <= std::size("u8") && rest_.starts_with('"')) {
      take(1);
      skip_past(')' + std::string(take(rest_.find('('))) + '"');
    } else if (word.front() >= '0' && word.front() <= '9') {
      while (rest_.starts_with('\'')) {  // 1'000
        take(1);
        take_word();
      }
    }
  }

  void read_directive() {
    skip_space();
    const std::string_view directive = take_word();
    if (directive == "include_next" || directive == "import" || directive == "embed") {
      found_.are_all = false;
    } else if (directive == "include") {
      skip_space();
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      const std::size_t end = line.find(line.starts_with('<') ? '>' : '"', 1);
      if ((line.starts_with('<') || line.starts_with('"')) && end != std::string_view::npos) {
        found_.lines.push_back({take(end + 1)});
      } else {
        found_.are_all = false;
      }
    }
  }

  std::string_view rest_;
  IncludeLines found_;
};

}  // namespace

IncludeLines find_include_lines(std::string_view text) {
  return SourceReader(text).read();
}

}  // namespace plugpu::core
