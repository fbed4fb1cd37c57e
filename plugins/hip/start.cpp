// Finding the runtime and its libraries, and saying what is wrong when there is no device.

#include <unistd.h>
#include <plugpu/sdk/once.hpp>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "hip/adapter.hpp"
#include "hip/corrections.hpp"

namespace plugpu::hip {
namespace {

// A compiler may be chosen before the runtime starts, or while it does.
constinit sdk::Once<sdk::SharedLibrary> runtime_library;
constinit std::atomic<int> runtime_version = 0;
constinit std::atomic<int> driver_version = 0;

std::string version_text() {
  return std::to_string(Release::of(runtime_version).major) + "." +
         std::to_string(Release::of(runtime_version).minor);
}

// ROCm's libraries lie together, and often where the dynamic linker does not look.
std::string rocm_libraries() {
  if (const auto* library = runtime_library.find()) {
    const std::string path = cuda_hip::real_path(*library);
    return path.substr(0, path.rfind('/'));
  }
  const char* root = secure_getenv("ROCM_PATH");
  return std::string(root != nullptr && *root == '/' ? root : "/opt/rocm") + "/lib";
}

const sdk::SharedLibrary& find_runtime() {
  return runtime_library.get([] {
    return cuda_hip::open_vendor_library(
        {"libamdhip64.so", {7, 6, 5}, {rocm_libraries()}}, PLUGPU_NO_DRIVER,
        "Install ROCm's HIP runtime, or set ROCM_PATH to where it is");
  });
}

int ask_version(hipError_t (*call)(int*)) {
  int version = 0;
  return call != nullptr && call(&version) == hipSuccess ? version : 0;
}

// Debian's share /usr/include with the C library's, which would replace the compiler's own.
std::vector<std::string> header_folders() {
  std::string folder = rocm_libraries();
  folder.replace(folder.rfind('/') + 1, std::string::npos, "include");
  const bool is_rocms = access((folder + "/hip/hip_runtime.h").c_str(), F_OK) == 0 &&
                        access((folder + "/stdlib.h").c_str(), F_OK) != 0;
  return is_rocms ? std::vector{folder} : std::vector<std::string>();
}

RuntimeCalls open_runtime() {
  const RuntimeCalls calls(find_runtime());
  runtime_version = ask_version(calls.runtime_version);
  driver_version = ask_version(calls.driver_version);
  const char* missing = calls.missing();
  if (calls.properties_of_rocm5 == nullptr && calls.properties_of_rocm6 == nullptr) {
    missing = "hipGetDeviceProperties";
  }
  if (missing != nullptr) {
    throw sdk::Error(PLUGPU_DRIVER_TOO_OLD,
                     "the HIP runtime is too old: " + cuda_hip::real_path(find_runtime()) +
                         " has no " + missing + ". Update to ROCm 5.2 or later");
  }
  return calls;
}

RuntimeCalls corrected(RuntimeCalls calls, const Quirks& quirks) {
  correct_launches(calls);
  correct_captures(calls, quirks);
  correct_events(calls, quirks);
  correct_streams(calls, quirks);
  correct_host_functions(calls, quirks);
  correct_pinning(calls);
  return calls;
}

void check_start(hipError_t result) {
  if (result == hipSuccess) {
    return;
  }
  const auto refuse = [result](plugpu_status status, const char* advice) {
    const std::string words = Hip::words_for(result);
    Hip::forget(result);
    return sdk::Error(status, words + ". " + advice, result);
  };
  if (cuda_hip::is_forbidden("/dev/kfd")) {
    throw refuse(PLUGPU_NOT_PERMITTED,
                 "This user needs permission to read and write /dev/kfd and /dev/dri/render*: join "
                 "the render group, or give the container those devices");
  }
  switch (result) {
    case hipErrorNoDevice:
    case hipErrorInvalidDevice:
      throw refuse(PLUGPU_NO_DEVICE,
                   "The HIP runtime sees no AMD GPU: check rocminfo, ROCR_VISIBLE_DEVICES, "
                   "HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES");
    case hipErrorInsufficientDriver:
      throw refuse(PLUGPU_DRIVER_TOO_OLD, "Update the amdgpu kernel driver");
    default:
      throw refuse(PLUGPU_INIT_FAILED, "Check rocminfo and the kernel's log");
  }
}

// The kernel lists processors and GPUs as numbered nodes, and gives only a GPU an identifier.
std::optional<std::int32_t> installed_devices() {
  std::optional<std::int32_t> count;
  for (int node = 0;; ++node) {
    const std::string path =
        "/sys/class/kfd/kfd/topology/nodes/" + std::to_string(node) + "/gpu_id";
    std::FILE* file = std::fopen(path.c_str(), "re");
    if (file == nullptr) {
      return count;
    }
    count = count.value_or(0) + (std::fgetc(file) != '0' ? 1 : 0);
    std::fclose(file);
  }
}

}  // namespace

void Hip::start() {
  runtime = open_runtime();
  quirks = Quirks::of(Release::of(runtime_version));
  calls = corrected(runtime, quirks);
  // With no GPU, hipInit of ROCm 5 blames an invalid device. Counting has the right words.
  const hipError_t started = calls.init(0);
  if (started != hipErrorInvalidDevice) {
    check_start(started);
  }
  int count = 0;
  check_start(calls.device_count(&count));
  check_start(count > 0 ? started : hipErrorNoDevice);
  device_count_ = count;
}

plugpu_backend_info Hip::versions() {
  auto info = sdk::make_record<plugpu_backend_info>();
  info.driver_major = Release::of(driver_version).major;
  info.driver_minor = Release::of(driver_version).minor;
  info.runtime_major = Release::of(runtime_version).major;
  info.runtime_minor = Release::of(runtime_version).minor;
  return info;
}

void Hip::examine(cuda_hip::Findings& findings) {
  if (const auto* library = runtime_library.find()) {
    findings.library("HIP runtime", cuda_hip::real_path(*library), version_text());
  } else {
    findings.absent_library("HIP runtime", "none of libamdhip64.so.7, .6 and .5 loads");
  }
  const std::string shown = cuda_hip::shown_devices(device_count_, installed_devices());
  findings.variable("ROCR_VISIBLE_DEVICES",
                    "hides every GPU that it does not name from all of ROCm: " + shown);
  const std::string stacked = ", and counts among those that ROCR_VISIBLE_DEVICES leaves: " + shown;
  findings.variable("HIP_VISIBLE_DEVICES", "hides every GPU that it does not name" + stacked);
  findings.variable("CUDA_VISIBLE_DEVICES",
                    "hides AMD GPUs too unless HIP_VISIBLE_DEVICES is set" + stacked);
  findings.variable("GPU_DEVICE_ORDINAL", "hides every GPU that it does not name" + stacked);
  findings.variable("HSA_OVERRIDE_GFX_VERSION",
                    "hides nothing, but makes every GPU report that architecture");
}

// A library from another ROCm release would bring a second runtime, which knows none of our
// streams.
cuda_hip::LibrarySearch Hip::library_search(plugpu_library library) {
  using Sonames = std::vector<int>;
  const auto by_release = [major = Release::of(runtime_version).major](Sonames rocm5, Sonames rocm6,
                                                                       Sonames rocm7) {
    return major <= 5 ? std::move(rocm5) : major == 6 ? std::move(rocm6) : std::move(rocm7);
  };
  const std::string folder = rocm_libraries();
  const std::array<cuda_hip::LibrarySearch, libraries.size()> searches{{
      {"libhipblas.so", by_release({1, 0}, {2}, {3}), {folder}},
      {"libhipsparse.so", by_release({0}, {1}, {4}), {folder}},
      {"libMIOpen.so", {1}, {folder}},
      {"libhiprand.so", {1}, {folder}},
  }};
  return searches.at(library);
}

// hiprtc began as a part of the runtime's library, and later moved to one of its own.
cuda_hip::Compiler Hip::open_compiler(const std::string& /*target*/) {
  const sdk::SharedLibrary* library = nullptr;
  if (sdk::guarded(nullptr, [&] { library = &find_runtime(); }) != PLUGPU_OK) {
    throw sdk::Error(PLUGPU_UNSUPPORTED,
                     "there is no HIP runtime. Install it, or set ROCM_PATH to where it is");
  }
  if (library->find<void*>(hiprtc.compile) != nullptr) {
    return {hiprtc, *library, header_folders()};
  }
  // Asking the runtime for its version would start the driver.
  const int major = Release::of(runtime_version).major;
  return {hiprtc,
          cuda_hip::open_vendor_library({"libhiprtc.so",
                                         major != 0 ? std::vector{major} : std::vector{7, 6, 5},
                                         {rocm_libraries()}},
                                        PLUGPU_UNSUPPORTED,
                                        "Install hiprtc, or add its folder to LD_LIBRARY_PATH"),
          header_folders()};
}

}  // namespace plugpu::hip
