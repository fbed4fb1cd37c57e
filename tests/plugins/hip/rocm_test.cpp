// AMD's real runtime and compiler. None of this needs an AMD GPU.

#include <plugpu/backend.hpp>
#include <plugpu/doctor.hpp>

#include "cuda_hip/kernels/launches.hpp"
#include "hip/adapter.hpp"
#include "plugins/cuda_hip/compiling.hpp"
#include "plugins/cuda_hip/whole_image.hpp"
#include "support/only_row.hpp"

namespace plugpu::test {
namespace {

cuda_hip::Compiler real_hiprtc() {
  serve_as_host();
  if (status_of(hip::Hip::start) == Status::no_driver) {
    skip("ROCm's HIP runtime is not installed");
  }
  return hip::Hip::open_compiler("");
}

Backend hip_without_gpu() {
  const Backend hip = backend("hip");
  if (hip.status() == Status::no_driver) {
    skip("ROCm's HIP runtime is not installed");
  }
  if (hip.is_available() || hip.status() == Status::not_permitted) {
    skip("this machine has an AMD GPU");
  }
  return hip;
}

void check_compiles_built_in_kernels(const std::string& target) {
  namespace kernels = cuda_hip::kernels;
  for (const kernels::Set set : kernels::sets) {
    const std::string code = real_hiprtc().compile_built_in(hip::Hip::built_in(set), target);
    CHECK(verdict_on(code) == PLUGPU_OK);
    CHECK(contains(code, "amdgcn-amd-amdhsa--" + target.substr(0, target.find(':'))));
    for (std::size_t index = 0; index < kernels::names.size(); ++index) {
      const std::string name = kernels::names.at(index);
      INFO(name);
      CHECK(contains(code, name + ".kd") == (set_of(static_cast<kernels::Kernel>(index)) == set));
    }
  }
}

TEST_CASE("AMD's runtime with no GPU has every required call, and gives no_device and a version") {
  const Backend hip = hip_without_gpu();
  INFO(hip.why_unavailable());
  CHECK(hip.status() == Status::no_device);
  CHECK(contains(hip.why_unavailable(), "hipErrorNoDevice"));
  CHECK(hip.device_count() == 0);
  CHECK(hip.runtime_version().major >= 5);
  CHECK(hip.runtime_version().major < 100);
}

TEST_CASE("the doctor finds AMD's runtime and compiler, and explains CUDA's mask on HIP") {
  set_env("PLUGPU_BACKENDS", "hip");
  hip_without_gpu();
  set_env("CUDA_VISIBLE_DEVICES", "1");
  const Report report = doctor();
  CHECK_FALSE(row_named(report.libraries, "HIP runtime").path.empty());
  CHECK_FALSE(row_named(report.libraries, "hiprtc").path.empty());
  CHECK(contains(row_named(report.variables, "CUDA_VISIBLE_DEVICES").effect, "AMD GPUs too"));
}

TEST_CASE("hiprtc compiles every built-in kernel for gfx90a") {
  check_compiles_built_in_kernels("gfx90a:sramecc+:xnack-");
}

TEST_CASE("hiprtc compiles every built-in kernel for gfx1030") {
  check_compiles_built_in_kernels("gfx1030");
}

TEST_CASE("hiprtc compiles every built-in kernel for gfx942") {
  real_hiprtc();
  if (hip::Hip::versions().runtime_major < 6) {
    skip("gfx942 came with ROCm 6");
  }
  check_compiles_built_in_kernels("gfx942:sramecc+:xnack-");
}

TEST_CASE("hiprtc's built-in code is cached by architecture") {
  check_caches_built_in_code(real_hiprtc(), "gfx90a", "gfx1030");
}

TEST_CASE("the symbols of hiprtc's code are read") {
  check_lists_symbols(real_hiprtc(), "gfx90a");
}

TEST_CASE("AMD code fits its own processor, with features that agree, or a generic family") {
  const auto rating = [](const char* target) {
    return hip::Hip::rate_target(target, "gfx90a:sramecc+:xnack-");
  };
  CHECK(rating("gfx90a:sramecc+:xnack-") > rating("gfx90a:xnack-"));
  CHECK(rating("gfx90a:xnack-") > rating("gfx90a"));
  CHECK(rating("gfx90a") > rating("gfx9-generic"));
  for (const char* other : {"gfx90a:xnack+", "gfx908", "gfx90", "gfx10-3-generic"}) {
    CHECK(rating(other) == 0);
  }
  CHECK(hip::Hip::rate_target("gfx10-3-generic", "gfx1031") > 0);
}

TEST_CASE("hiprtc's errors come with its log") {
  check_reports_errors(real_hiprtc(), "gfx90a");
}

TEST_CASE("a host cannot hand hiprtc an architecture, which could end the process") {
  const Compiled result =
      compile_with(real_hiprtc(), "gfx90a", portable_source, {"--offload-arch=gfx0"});
  CHECK(result.status == PLUGPU_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace plugpu::test
