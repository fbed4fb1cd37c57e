#pragma once

#include <bit>
#include <cstdint>

#include "settings.hpp"

// What sets the fake apart when it acts as OpenCL or Vulkan does.
namespace plugpu::fake {

inline constexpr cpu::NumberSetting portable_setting{.name = "fake_portable",
                                                     .variable = "PLUGPU_FAKE_PORTABLE",
                                                     .fallback = 0,
                                                     .least = 0,
                                                     .most = 1};

inline constexpr std::uint64_t portable_alignment = 512;
inline constexpr std::uint64_t portable_allocations_to_fill = 4;
inline constexpr std::int32_t portable_dlpack_type = 7;  // kDLVulkan

// The program's handle for one of the plugin's pointers, and the other way round. A handle is no
// valid address, so code that takes it for one crashes.
inline void* other_spelling(const void* pointer) noexcept {
  return std::bit_cast<void*>(~std::bit_cast<std::uintptr_t>(pointer));
}

}  // namespace plugpu::fake
