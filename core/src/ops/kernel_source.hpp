#pragma once

#include <map>
#include <string>
#include <vector>

namespace plugpu::core {

// All that goes into one compilation, but for the prelude and the compiler's own headers.
struct KernelSource {
  std::string name;
  std::string text;
  std::vector<std::string> options;
  std::map<std::string, std::string> headers;  // Texts, by name.
  std::vector<std::string> kernels;            // To instantiate, by C++ name.
};

}  // namespace plugpu::core
