#include "modules/target.hpp"

#include <array>

namespace plugpu::cpu {
namespace {

#ifdef __x86_64__
constexpr std::array known_instructions{Target::Instructions::baseline, Target::Instructions::avx2};
#else
constexpr std::array known_instructions{Target::Instructions::baseline};
#endif

}  // namespace

std::optional<Target> Target::named(std::string_view name) {
  for (const Instructions instructions : known_instructions) {
    for (const std::uint32_t warp_size : {32U, 64U}) {
      if (const Target target{instructions, warp_size}; target.name() == name) {
        return target;
      }
    }
  }
  return std::nullopt;
}

Target Target::best_here(std::uint32_t warp_size) noexcept {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return {Instructions::avx2, warp_size};
  }
#endif
  return {Instructions::baseline, warp_size};
}

std::string Target::name() const {
  return std::string("cpu-" PLUGPU_CPU_FAMILY) +
         (instructions == Instructions::avx2 ? "-avx2" : "") + "-warp" + std::to_string(warp_size);
}

std::int32_t Target::rating_on(const Target& device) const noexcept {
  const bool fits = warp_size == device.warp_size && instructions <= device.instructions;
  return fits ? 1 + static_cast<std::int32_t>(instructions) : 0;
}

}  // namespace plugpu::cpu
