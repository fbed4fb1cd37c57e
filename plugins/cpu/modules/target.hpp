#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace plugpu::cpu {

// What an image is compiled for: "cpu-x86_64-warp32", "cpu-x86_64-avx2-warp64".
struct Target {
  enum class Instructions : std::uint8_t { baseline, avx2 };

  Instructions instructions = Instructions::baseline;
  std::uint32_t warp_size = 0;

  // None unless it is a target of this processor's architecture.
  static std::optional<Target> named(std::string_view name);
  static Target best_here(std::uint32_t warp_size) noexcept;

  [[nodiscard]] std::string name() const;

  // 0 if `device` cannot run code for this target, and greater is better.
  [[nodiscard]] std::int32_t rating_on(const Target& device) const noexcept;
};

}  // namespace plugpu::cpu
