#pragma once

#include <malloc.h>

#include <plugpu/plugpu.hpp>
#include <plugpu/testing/fake.hpp>
#include <string>

#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/test.hpp"
#include "support/work.hpp"

namespace plugpu::test {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

// Two fake devices, without the extensions that `disabled` lists.
inline testing::Fake start_fake(const std::string& disabled = "") {
  set_env("PLUGPU_PLUGIN_PATH", built("FAKE_FOLDER"));
  set_env("PLUGPU_FAKE_DEVICES", "2");
  set_env("PLUGPU_FAKE_DISABLE", disabled);
  return {};
}

// The same, acting as OpenCL does.
inline testing::Fake start_portable_fake(const std::string& disabled = "") {
  set_env("PLUGPU_FAKE_PORTABLE", "1");
  return start_fake(disabled);
}

// For cases that allocate gigabytes and touch none: Meson has malloc fill all that it gives.
inline Device untouched_cpu_device() {
  mallopt(M_PERTURB, 0);  // NOLINT(concurrency-mt-unsafe)
  return Device::parse("cpu:0");
}

inline Device cpu_device() {
  return Device::parse("cpu:0");
}

}  // namespace plugpu::test
