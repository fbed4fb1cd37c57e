#pragma once

#include <sys/types.h>

#include <string>

#include "platform/descriptor.hpp"

namespace plugpu::cpu {

// A child process that leads a process group for the compilers, which keeps a terminal's Ctrl-C
// from them. If the program ends while this lives, in whatever way, the child ends that group and
// removes a folder.
class Janitor {
 public:
  explicit Janitor(const std::string& folder) noexcept;
  ~Janitor();
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;

  // 0 if the child could not be started.
  [[nodiscard]] pid_t group() const noexcept { return process_; }

 private:
  core::Descriptor line_;
  pid_t process_ = 0;
};

}  // namespace plugpu::cpu
