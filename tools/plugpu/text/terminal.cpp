#include "text/terminal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "exit_code.hpp"
#include "text/printable.hpp"

namespace plugpu::command {
namespace {

constexpr std::size_t usual_columns = 80;
constexpr std::size_t progress_bar_columns = 20;
constexpr std::string_view erase_line = "\r\x1b[K";

int claimed_stdout = -1;
bool progress_is_shown = false;

std::string_view environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool takes_escapes(int descriptor) {
  return isatty(descriptor) == 1 && environment_text("TERM") != "dumb";
}

std::size_t columns_of(int terminal) {
  winsize size{};
  return ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual_columns;
}

// Only a terminal has a width. Elsewhere lines stay whole, so that grep finds whole sentences.
std::vector<std::string> wrapped_lines(std::string_view text, std::size_t indent, int descriptor) {
  if (isatty(descriptor) != 1) {
    return printable_lines(text);
  }
  const std::size_t width = std::max(columns_of(descriptor), indent + 1) - indent;
  std::vector<std::string> lines;
  for (const std::string& line : printable_lines(text)) {
    const std::vector<std::string> parts = wrap(line, width);
    lines.insert(lines.end(), parts.begin(), parts.end());
  }
  return lines;
}

// Gives 0 or the error's number.
int write_fully(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

std::string_view escape_for(Style style) {
  switch (style) {
    case Style::strong:
      return "\x1b[1m";
    case Style::faint:
      return "\x1b[2m";
    case Style::good:
      return "\x1b[32m";
    case Style::caution:
      return "\x1b[33m";
    case Style::bad:
      return "\x1b[1;31m";
    case Style::plain:
      break;
  }
  return "";
}

}  // namespace

void claim_stdout() {
  std::setlocale(LC_CTYPE, "");  // For wcwidth.
  // A reader that goes away must not end the command before it has ended its own children.
  std::signal(SIGPIPE, SIG_IGN);
  claimed_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  // A standard descriptor that stayed closed would be handed to the next pipe or device file.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) {
      open("/dev/null", O_RDWR);
    }
  }
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void print(std::string_view text) {
  erase_progress();
  const int error = write_fully(claimed_stdout, text);
  if (error == EPIPE) {
    throw Stop(ExitCode::failure, "");  // As in `plugpu check cpu | head`: nobody needs telling.
  }
  if (error != 0) {
    throw Stop(ExitCode::failure,
               "cannot write to standard output: " + std::generic_category().message(error));
  }
}

void print_error(std::string_view message) {
  erase_progress();
  constexpr std::string_view prefix = "plugpu: ";
  std::string text;
  for (const std::string& line : wrapped_lines(message, prefix.size(), STDERR_FILENO)) {
    text.append(text.empty() ? prefix : std::string(prefix.size(), ' ')).append(line) += '\n';
  }
  write_fully(STDERR_FILENO, text);
}

std::string styled(std::string_view text, Style style) {
  static const bool colour = takes_escapes(claimed_stdout) && environment_text("NO_COLOR").empty();
  if (!colour || style == Style::plain || text.empty()) {
    return std::string(text);
  }
  return fmt::format("{}{}\x1b[0m", escape_for(style), text);
}

std::string paragraph(std::string_view text, std::size_t indent, Style style) {
  std::string result;
  for (const std::string& line : wrapped_lines(text, indent, claimed_stdout)) {
    result += std::string(line.empty() ? 0 : indent, ' ') + styled(line, style) + '\n';
  }
  return result;
}

void show_progress(std::size_t done, std::size_t total, std::string_view activity) {
  if (!takes_escapes(STDERR_FILENO)) {
    return;
  }
  const std::string bar(progress_bar_columns * done / total, '#');
  const std::string line = fmt::format("[{:.<{}}] {}/{} {}", bar, progress_bar_columns, done, total,
                                       printable(activity));
  // A line that wrapped could not be erased.
  const std::string fitting = wrap(line, columns_of(STDERR_FILENO) - 1).front();
  write_fully(STDERR_FILENO, std::string(erase_line) + fitting);
  progress_is_shown = true;
}

void erase_progress() {
  if (progress_is_shown) {
    write_fully(STDERR_FILENO, erase_line);
    progress_is_shown = false;
  }
}

}  // namespace plugpu::command
