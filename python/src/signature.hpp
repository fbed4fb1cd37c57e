#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "types.hpp"

namespace plugpu::python {

struct Parameter {
  std::string text;
  bool is_pointer = false;
  bool is_const = false;         // What it points to.
  std::optional<DataType> type;  // None for one that plugpu does not know, such as a struct.
};

// From a kernel's list of parameters, with or without their names: "float* y, float a, size_t".
std::vector<Parameter> parse_signature(std::string_view signature);

}  // namespace plugpu::python
