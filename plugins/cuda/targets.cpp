#include "cuda/targets.hpp"

#include <charconv>

#include "cuda/adapter.hpp"

namespace plugpu::cuda {

std::optional<Target> Target::parse(std::string_view name) {
  Target target{.is_ptx = name.starts_with("compute_")};
  if (!target.is_ptx && !name.starts_with("sm_")) {
    return std::nullopt;
  }
  name.remove_prefix(name.find('_') + 1);
  if (name.ends_with('a') || name.ends_with('f')) {
    target.reach = name.back();
    name.remove_suffix(1);
  }
  const char* end = name.data() + name.size();
  const bool is_whole = std::from_chars(name.data(), end, target.architecture).ptr == end;
  return is_whole && target.architecture > 0 ? std::optional(target) : std::nullopt;
}

bool Cuda::is_target(std::string_view text) {
  return Target::parse(text).has_value();
}

// Machine code runs on later GPUs of its major version, and the driver compiles PTX for any later
// one. Machine code comes first, then the newer architecture, then the more specific.
std::int32_t Cuda::rate_target(std::string_view target, std::string_view device_target) {
  constexpr std::int32_t machine_code_bonus = 1 << 16;
  const Target code = Target::parse(target).value_or(Target{});
  const int device = Target::parse(device_target).value_or(Target{}).architecture;
  const bool is_same_major =
      code.architecture / Target::minors_per_major == device / Target::minors_per_major;
  const bool fits = code.reach == 'a' ? code.architecture == device
                                      : code.architecture <= device &&
                                            (is_same_major || (code.is_ptx && code.reach == '\0'));
  if (!fits) {
    return 0;
  }
  return (code.is_ptx ? 0 : machine_code_bonus) + 2 * code.architecture +
         (code.reach != '\0' ? 1 : 0);
}

}  // namespace plugpu::cuda
