#pragma once

#include <stdexcept>
#include <string>

namespace plugpu::command {

// Scripts rely on these numbers: the help text and the man page list them.
enum class ExitCode { success = 0, failure = 1, usage = 2, no_device = 3 };

// Ends the command with a message on stderr, unless the message is empty.
class Stop : public std::runtime_error {
 public:
  Stop(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ExitCode code() const noexcept { return code_; }

 private:
  ExitCode code_;
};

}  // namespace plugpu::command
