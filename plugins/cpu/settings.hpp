#pragma once

#include <cstdint>
#include <string_view>

namespace plugpu::cpu {

std::string_view trimmed(std::string_view text) noexcept;

struct NumberSetting {
  const char* name;
  const char* variable;
  std::uint64_t fallback;  // For a setting that is absent or blank.
  std::uint64_t least;
  std::uint64_t most;

  // From `least` to `most`, or else it throws PLUGPU_INIT_FAILED.
  [[nodiscard]] std::uint64_t read() const;
};

}  // namespace plugpu::cpu
