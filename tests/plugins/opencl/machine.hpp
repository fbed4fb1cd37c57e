#pragma once

#include <array>
#include <cstdlib>
#include <plugpu/plugpu.hpp>
#include <plugpu/sdk/shared_library.hpp>
#include <string>

#include "opencl/query.hpp"
#include "opencl/ref.hpp"
#include "support/errors.hpp"
#include "support/test.hpp"

namespace plugpu::test {

using opencl::cl;

// The machine's first device, whatever it is. `memory` is the setting opencl_memory.
inline Device opencl_device(const char* memory = "auto") {
  const std::string folder = std::getenv("MACHINE_ICD_VENDORS");
  set_env("OCL_ICD_VENDORS", folder.empty() ? "/etc/OpenCL/vendors" : folder);
  set_env("PLUGPU_OPENCL_MEMORY", memory);
  const Backend found = backend("opencl");
  if (found.status() == Status::no_driver || found.status() == Status::no_device) {
    skip(found.why_unavailable());
  }
  opencl::open_loader();
  return found.device(0);
}

// The same, with traits of tests/stand_ins/opencl/layer.cpp.
inline Device disguised_device(const std::string& traits) {
  set_env("OPENCL_LAYERS", built("OPENCL_LAYER"));
  set_env("STANDIN_OPENCL_TRAITS", traits);
  const Device device = opencl_device();
  if (!sdk::SharedLibrary::find_loaded(std::array{"libtraits-layer.so"})) {
    skip("the OpenCL loader takes no layers");
  }
  return device;
}

}  // namespace plugpu::test
