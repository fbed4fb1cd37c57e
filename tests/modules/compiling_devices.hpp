#pragma once

#include <plugpu/plugpu.hpp>
#include <string>
#include <vector>

#include "plugins/cuda_hip/checks.hpp"

namespace plugpu::test {

// The first device of each backend that compiles CUDA C++.
inline std::vector<Device> compiling_devices() {
  set_env("PLUGPU_BACKENDS", "cpu,cuda,hip");
  std::vector<Device> found;
  for (const Device device : devices()) {
    if (device.index() == 0 && contains(device.info().languages, "cuda")) {
      found.push_back(device);
    }
  }
  REQUIRE_FALSE(found.empty());
  return found;
}

// What a kernel of one thread writes to its one argument.
template <class T = int>
T result_of(const Kernel& kernel) {
  auto value = Buffer<T>::zeroed(kernel.device(), 1);
  kernel.launch({}, value);
  return value.to_vector().front();
}

inline std::string words_of(Status status, std::invocable auto action) {
  const Error error = error_of(action);
  INFO(error.what());
  CHECK(error.status() == status);
  return error.what();
}

}  // namespace plugpu::test
