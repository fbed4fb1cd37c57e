// Finding the driver, and saying what is wrong when there is no device.

#include <atomic>
#include <cstdlib>
#include <memory>

#include "cuda/adapter.hpp"
#include "cuda/nvml.hpp"
#include "cuda/version.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cuda {
namespace {

constexpr int toolkit_major = major_of(CUDA_VERSION);

constinit std::optional<sdk::SharedLibrary> driver_library;
constinit std::atomic<int> driver_version = 0;  // A compiler may be chosen meanwhile.
constinit bool driver_is_stub = false;

[[noreturn]] void refuse_stub() {
  driver_is_stub = true;
  throw sdk::Error(PLUGPU_NO_DRIVER,
                   cuda_hip::real_path(*driver_library) +
                       " is the CUDA Toolkit's stub, not a driver (CUDA_ERROR_STUB_LIBRARY, 34). "
                       "Take its folder off LD_LIBRARY_PATH, or install the NVIDIA driver",
                   CUDA_ERROR_STUB_LIBRARY);
}

[[noreturn]] void refuse_old_driver(const std::string& reason) {
  const std::string release = toolkit_major == 12   ? "release 525 or later"
                              : toolkit_major == 13 ? "release 580 or later"
                                                    : "a newer release";
  throw sdk::Error(PLUGPU_DRIVER_TOO_OLD,
                   "the NVIDIA driver is too old: " + reason + ", and this plugin was built with " +
                       "CUDA " + version_text(CUDA_VERSION) + ". Update the driver to " + release);
}

[[noreturn]] void refuse_start(CUresult result) {
  const auto refuse = [result](plugpu_status status, const std::string& advice) {
    return sdk::Error(status, Cuda::words_for(result) + advice, result);
  };
  if (result == CUDA_ERROR_STUB_LIBRARY) {
    refuse_stub();
  }
  if (result == CUDA_ERROR_NOT_PERMITTED || cuda_hip::is_forbidden("/dev/nvidiactl")) {
    throw refuse(PLUGPU_NOT_PERMITTED,
                 ". This user needs permission to read and write /dev/nvidia*: join the group "
                 "that owns them, or give the container the GPU");
  }
  switch (result) {
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_INVALID_DEVICE:
      throw refuse(PLUGPU_NO_DEVICE, ". Check nvidia-smi and CUDA_VISIBLE_DEVICES");
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      throw refuse(PLUGPU_INIT_FAILED,
                   ". " + cuda_hip::real_path(*driver_library) +
                       " does not match the kernel's module. After a driver update, reboot");
    case CUDA_ERROR_SYSTEM_NOT_READY:
      throw refuse(PLUGPU_INIT_FAILED, ". Check that nvidia-fabricmanager is running");
    default:
      throw refuse(PLUGPU_INIT_FAILED, ". Check nvidia-smi and the kernel's log");
  }
}

void* find_driver_call(const void* entries, const char* name, int since) {
  void* address = nullptr;
  CUdriverProcAddressQueryResult found{};
  const CUresult result = static_cast<const EntryCalls*>(entries)->find(
      name, &address, since != 0 ? since : pinned_api_version, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
      &found);
  if (result == CUDA_ERROR_STUB_LIBRARY) {
    refuse_stub();
  }
  return result == CUDA_SUCCESS ? address : nullptr;
}

DriverCalls open_driver() {
  driver_library =
      cuda_hip::open_vendor_library({"libcuda.so", {1}}, PLUGPU_NO_DRIVER,
                                    "Install the NVIDIA driver, or give the container the "
                                    "GPU");
  const EntryCalls entries(*driver_library);
  if (entries.driver_version == nullptr) {
    throw sdk::Error(PLUGPU_NO_DRIVER, cuda_hip::real_path(*driver_library) +
                                           " is not NVIDIA's driver: it has no " +
                                           entries.missing());
  }
  int version = 0;
  const CUresult result = entries.driver_version(&version);
  driver_version = version;
  if (result != CUDA_SUCCESS) {
    refuse_start(result);
  }
  if (major_of(driver_version) < toolkit_major) {
    refuse_old_driver("it offers CUDA " + version_text(driver_version));
  }
  if (entries.missing() != nullptr) {
    refuse_old_driver(std::string("it has no ") + entries.missing());
  }
  const DriverCalls calls(&entries, find_driver_call);
  if (calls.missing() != nullptr) {
    refuse_old_driver(std::string("it has no ") + calls.missing());
  }
  return calls;
}

CUresult initialize_driver() {
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_gpu);
  const CUresult result = Cuda::calls.init(0);
  // The driver has just registered the handler that shuts it down, so ours runs before that one.
  std::atexit(cuda_hip::ForkAndExitDelay::await_before_exit);
  return result;
}

void check_start(CUresult result) {
  if (result != CUDA_SUCCESS) {
    refuse_start(result);
  }
}

}  // namespace

void Cuda::start() {
  calls = open_driver();
  check_start(initialize_driver());
  int count = 0;
  check_start(calls.device_count(&count));
  check_start(count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);

  auto devices = std::make_unique<Device[]>(count);
  for (int index = 0; index < count; ++index) {
    Device& device = devices[index];
    int shares = 0;
    check_start(calls.device_get(&device.handle, index));
    check_start(calls.device_attribute(
        &shares, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, device.handle));
    device.shares_page_tables = shares != 0;
  }
  devices_ = devices.release();
  device_count_ = count;
}

plugpu_backend_info Cuda::versions() {
  auto info = sdk::make_record<plugpu_backend_info>();
  info.driver_major = major_of(driver_version);
  info.driver_minor = minor_of(driver_version);
  info.runtime_major = toolkit_major;
  info.runtime_minor = minor_of(CUDA_VERSION);
  return info;
}

void Cuda::examine(cuda_hip::Findings& findings) {
  if (driver_library) {
    findings.library("CUDA driver", cuda_hip::real_path(*driver_library),
                     driver_is_stub ? "the toolkit's stub" : version_text(driver_version));
  } else {
    findings.absent_library("CUDA driver", "libcuda.so.1 does not load");
  }
  nvml::examine(findings);
  findings.variable("CUDA_VISIBLE_DEVICES",
                    "hides every GPU that it does not name, and all after an invalid entry: " +
                        cuda_hip::shown_devices(device_count_, nvml::installed_devices()));
  findings.variable(
      "NVIDIA_VISIBLE_DEVICES",
      "chose the GPUs that this container got when it started; the others are absent");
  findings.variable("CUDA_DEVICE_ORDER", "hides nothing, but decides how the GPUs are numbered");
}

}  // namespace plugpu::cuda
