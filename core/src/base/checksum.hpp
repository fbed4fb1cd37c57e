#pragma once

#include <cstdint>
#include <string_view>

namespace plugpu::core {

// XXH3, 64 bits, with seed 0. Bundles store it.
std::uint64_t checksum(std::string_view bytes) noexcept;

}  // namespace plugpu::core
