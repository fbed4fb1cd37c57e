#include "cuda/nvml.hpp"

#include <plugpu/sdk/once.hpp>

#include <array>

#include "cuda/nvml_calls.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"
#include "cuda_hip/vendor_library.hpp"

namespace plugpu::cuda::nvml {
namespace {

struct Nvml {
  std::optional<NvmlCalls> calls;  // Only if it has started.
  std::string path;
  std::string trouble;
};

Nvml start_nvml() {
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_cpu);
  Nvml nvml;
  try {
    const auto library = cuda_hip::open_vendor_library({"libnvidia-ml.so", {1}}, PLUGPU_UNSUPPORTED,
                                                       "Listings will not show free memory");
    nvml.path = cuda_hip::real_path(library);
    const NvmlCalls calls(library);
    if (calls.missing() != nullptr) {
      nvml.trouble = std::string("it has no ") + calls.missing();
    } else if (const int result = calls.init(); result != 0) {
      nvml.trouble = "it does not start: error " + std::to_string(result);
    } else {
      nvml.calls = calls;
    }
  } catch (const sdk::Error& error) {
    nvml.trouble = error.what();
  }
  return nvml;
}

const Nvml& started() {
  static constinit sdk::Once<Nvml> nvml;
  return nvml.get(start_nvml);
}

}  // namespace

std::optional<std::uint64_t> free_memory(const std::string& uuid) {
  const auto& calls = started().calls;
  void* device = nullptr;
  NvmlCalls::Memory memory{};
  if (!calls || calls->device_by_uuid(uuid.c_str(), &device) != 0 ||
      calls->memory_info(device, &memory) != 0) {
    return std::nullopt;
  }
  return memory.free;
}

std::optional<std::int32_t> installed_devices() {
  const auto& calls = started().calls;
  unsigned count = 0;
  if (!calls || calls->device_count == nullptr || calls->device_count(&count) != 0) {
    return std::nullopt;
  }
  return static_cast<std::int32_t>(count);
}

void examine(cuda_hip::Findings& findings) {
  const Nvml& nvml = started();
  if (nvml.path.empty()) {
    findings.absent_library("NVML", nvml.trouble);
    return;
  }
  constexpr unsigned longest_release = 80;
  std::array<char, longest_release + 1> release{};
  if (nvml.calls && nvml.calls->driver_release != nullptr) {
    nvml.calls->driver_release(release.data(), longest_release);
  }
  findings.library("NVML", nvml.path, nvml.calls ? release.data() : nvml.trouble);
}

}  // namespace plugpu::cuda::nvml
