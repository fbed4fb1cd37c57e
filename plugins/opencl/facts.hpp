// What a device says about itself.
#pragma once

#include <plugpu/abi/types.h>

#include <compare>
#include <cstdint>
#include <string>

#include "calls.hpp"

namespace plugpu::opencl {

struct Version {
  std::int32_t major = 0;
  std::int32_t minor = 0;

  auto operator<=>(const Version&) const = default;
};

struct Facts {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  Version version;
  plugpu_device_info info{};
  std::string why_unusable;  // Empty if the plugin can drive it.
  bool is_pocl = false;
  bool uses_svm = false;
  bool shares_host_memory = false;
  bool has_doubles = false;
  bool keeps_subnormal_floats = false;

  [[nodiscard]] bool is_nvidia() const noexcept;
};

Facts read_facts(cl_platform_id platform, cl_device_id device);

}  // namespace plugpu::opencl
