#pragma once

// Random collectives, compared bit for bit with a sequential reference on the host.

#include <cstddef>
#include <functional>
#include <plugpu/device.hpp>
#include <string>
#include <vector>

namespace plugpu::test::model {

struct CollectiveRun {
  std::vector<Device> devices;
  unsigned seed = 0;
  unsigned groups = 8;  // Of members. All their collectives are queued before anything is read.
  std::size_t large_size = std::size_t{1200} << 10;  // In bytes, of the members of the first group.

  // Called when the inputs are in place. If it is set, any later call may fail, but no read that
  // succeeds may give a wrong value.
  std::function<void()> inject_fault = nullptr;
};

// Gives the first rule that was broken, or empty text.
std::string run_collectives(const CollectiveRun& run);

}  // namespace plugpu::test::model
