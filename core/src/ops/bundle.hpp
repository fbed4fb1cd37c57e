#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/records.hpp"
#include "ops/bundle_format.hpp"

// Building a bundle, and choosing from one.
namespace plugpu::core {

struct BuiltBundle {
  std::string bytes;
  std::string messages;
  std::vector<std::string> files;
};

// Starts no driver.
BuiltBundle build_bundle(const KernelSource& source, std::span<const std::string> targets);

// Those that the device can run, the best first.
std::vector<const BundleImage*> images_for(const Device& device, const BundleContents& bundle);

// Says what the bundle holds, and what the device needs.
std::string describe_mismatch(const Device& device, const BundleContents& bundle);

}  // namespace plugpu::core
