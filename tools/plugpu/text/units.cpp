#include "text/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace plugpu::command {

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  constexpr double step = 1024;
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= step; ++unit) {
    value /= step;
  }
  return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : 1, units.at(unit));
}

std::string version_text(std::int32_t major, std::int32_t minor) {
  return major == 0 && minor == 0 ? "" : fmt::format("{}.{}", major, minor);
}

std::string figure_text(double value) {
  constexpr int significant_digits = 3;
  const int whole_digits =
      std::isnormal(value) ? static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1 : 1;
  return fmt::format("{:.{}f}", value, std::max(0, significant_digits - whole_digits));
}

}  // namespace plugpu::command
