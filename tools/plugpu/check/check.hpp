#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "exit_code.hpp"
#include "text/terminal.hpp"

namespace plugpu::command {

struct CheckOptions {
  std::string target;        // A backend, one of its devices, or a file.
  std::int32_t device = -1;  // Negative: the one that the target names, or else the first.
  std::string peer;
  std::vector<std::string> only;
  std::vector<std::string> skip;
  double timeout_seconds = 60;
  std::size_t jobs = 4;
};

// `plugpu check`
ExitCode run_check(const CheckOptions& options, Format format);

// `plugpu check --list`
void list_cases(const CheckOptions& options);

}  // namespace plugpu::command
