#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace plugpu::bench {

// What a shell command prints. Throws if it fails.
inline std::string output_of_command(const std::string& command) {
  std::FILE* pipe = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  std::string output;
  for (int letter = 0; pipe != nullptr && (letter = std::fgetc(pipe)) != EOF;) {
    output += static_cast<char>(letter);
  }
  if (pipe == nullptr || pclose(pipe) != 0) {
    throw std::runtime_error(command + " failed");
  }
  return output;
}

}  // namespace plugpu::bench
