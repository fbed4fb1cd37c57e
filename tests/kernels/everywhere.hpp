#pragma once

// The devices that a source runs on, and the targets that it only compiles for.

#include <dlfcn.h>
#include <plugpu/plugpu.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "plugins/cuda_hip/checks.hpp"
#include "support/test.hpp"

namespace plugpu::test {

inline KernelSource source_in(const std::string& file) {
  const std::string path = built("KERNELS_FOLDER") + "/" + file;
  return {.text = read_file(path), .name = path};
}

inline Device cpu_with_warps_of(std::uint32_t lanes) {
  set_env("PLUGPU_BACKENDS", "cpu");
  set_env("PLUGPU_CPU_WARP_SIZE", std::to_string(lanes));
  const Device cpu = Device::parse("cpu:0");
  REQUIRE(cpu.info().warp_size == lanes);
  return cpu;
}

inline Device first_gpu_of(const char* name) {
  if (!backend(name).is_available()) {
    skip(std::string("there is no GPU for ") + name);
  }
  return backend(name).device(0);
}

inline Device nvidia_gpu_through_hip() {
  first_gpu_of("cuda");
  const std::string runtime = built("STANDIN_FORWARDER_FOLDER") + "/libamdhip64.so.5";
  REQUIRE(dlopen(runtime.c_str(), RTLD_NOW) != nullptr);
  return Device::parse("hip:0");
}

// With the vendor's real compiler, and with no warning.
inline void check_compiles(const KernelSource& source, const std::string& target) {
  const bool is_amd = target.starts_with("gfx");
  const std::vector<const char*> libraries =
      is_amd ? std::vector{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}
             : std::vector{"libnvrtc.so.13", "libnvrtc.so.12"};
  if (std::ranges::none_of(libraries, [](const char* name) { return dlopen(name, RTLD_LAZY); })) {
    skip(is_amd ? "ROCm's HIP runtime is not installed" : "NVRTC is not installed");
  }
  const Bundle bundle = Bundle::build(source, {target});
  INFO(bundle.messages);
  CHECK(bundle.messages.empty());
  const std::string bytes(reinterpret_cast<const char*>(bundle.bytes.data()), bundle.bytes.size());
  CHECK(contains(bytes, is_amd ? "amdgcn-amd-amdhsa--" + target : "-arch " + target));
}

}  // namespace plugpu::test
