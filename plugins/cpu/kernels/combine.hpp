#pragma once

#include <plugpu/sdk/combine.hpp>

namespace plugpu::cpu {

// HostCombination::run(), from a file that is always optimized.
void combine(const plugpu_host& host, const sdk::HostCombination& combination) noexcept;

}  // namespace plugpu::cpu
