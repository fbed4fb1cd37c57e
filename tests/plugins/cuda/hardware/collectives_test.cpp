#include "core/model/collectives.hpp"

#include <string>
#include <vector>

#include "plugins/cuda/hardware/hardware.hpp"

namespace plugpu::test {

TEST_CASE("random collectives over a real GPU, the HIP plugin and the CPU match the reference") {
  const std::vector<Device> all{real_gpu(), forwarded_gpu(), Device::parse("cpu:0")};
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::string report = model::run_collectives({.devices = all, .seed = seed, .groups = 16});
    INFO("seed " << seed << ": " << report);
    REQUIRE(report.empty());
  }
}

}  // namespace plugpu::test
