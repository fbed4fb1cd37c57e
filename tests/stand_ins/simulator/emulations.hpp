#pragma once

// The simulator executes no GPU code. It knows a few kernels by name, and does their work in C++.

#include <cstddef>
#include <span>
#include <string_view>

#include "simulator/vendor.hpp"

namespace standin {

struct Emulation {
  std::string_view name;
  std::span<const std::size_t> parameter_sizes;
  // `parameters` holds the values one after another, each aligned to its size or to 8 bytes.
  void (*run)(const Context& context, const char* parameters, unsigned grid_x);
};

// Null if there is none.
const Emulation* find_emulation(std::string_view name);

}  // namespace standin
