#pragma once

#include <cstdint>
#include <string>

namespace plugpu::command {

// "79.2 GiB"
std::string size_text(std::uint64_t bytes);

// "13.0", or nothing for 0.0, which stands for unknown.
std::string version_text(std::int32_t major, std::int32_t minor);

// At least three significant digits, and no exponent: "0.0123", "12.3", "1234".
std::string figure_text(double value);

}  // namespace plugpu::command
