#pragma once

#include <string>
#include <vector>

namespace plugpu::command {

struct CompileOptions {
  std::string source;
  std::string output;
  std::string array_name;  // If not empty, the output is a C header that defines this array.
  std::string depfile;
  std::vector<std::string> targets;
  std::vector<std::string> kernels;
  std::vector<std::string> compiler_options;
};

// Writes nothing unless every target compiles.
void run_compile(const CompileOptions& options);

}  // namespace plugpu::command
