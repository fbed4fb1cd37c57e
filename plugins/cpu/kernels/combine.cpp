#include "combine.hpp"

namespace plugpu::cpu {

void combine(const plugpu_host& host, const sdk::HostCombination& combination) noexcept {
  combination.run(host.parallel_for);
}

}  // namespace plugpu::cpu
