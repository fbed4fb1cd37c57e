#pragma once

#include <optional>
#include <string>
#include <vector>

#include "modules/work_folder.hpp"

namespace plugpu::cpu {

// The system's C++ compiler: g++, clang++, or another that takes their options.
class SystemCompiler {
 public:
  struct Result {
    std::optional<std::string> output;  // None if it failed.
    std::string messages;
  };

  // The one that the setting `cpu_compiler` names, or else the first on PATH. Throws
  // PLUGPU_UNSUPPORTED.
  SystemCompiler();

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  // Changes when the compiler is replaced. It does not run it.
  [[nodiscard]] std::string identity() const;

  // Adds `-o`, with a file in `folder` that is named "output".
  [[nodiscard]] Result run(std::vector<std::string> arguments, const WorkFolder& folder) const;

 private:
  std::string path_;
};

}  // namespace plugpu::cpu
