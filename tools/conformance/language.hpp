#pragma once

#include <plugpu/device.hpp>
#include <string>

namespace plugpu::conformance {

enum class Language { cuda, opencl };

// The one in which to write a kernel for the device. A plugin for version 1.0 names none, and takes
// CUDA C++ if anything.
inline Language language_of(Device device) {
  const std::string named = ' ' + std::string(device.info().languages) + ' ';
  const bool takes_only_opencl =
      named.find(" opencl ") != std::string::npos && named.find(" cuda ") == std::string::npos;
  return takes_only_opencl ? Language::opencl : Language::cuda;
}

}  // namespace plugpu::conformance
