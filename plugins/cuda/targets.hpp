#pragma once

#include <optional>
#include <string_view>

namespace plugpu::cuda {

// "sm_90", "sm_90a", "sm_100f" or "compute_80".
struct Target {
  static constexpr int minors_per_major = 10;

  static std::optional<Target> parse(std::string_view name);

  bool is_ptx = false;
  int architecture = 0;
  char reach = '\0';  // 'a' for this architecture alone, and 'f' for its family.
};

}  // namespace plugpu::cuda
