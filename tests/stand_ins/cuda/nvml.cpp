// What libnvidia-ml.so.1 offers. None of it needs the driver to be started.

#include <array>
#include <cstdio>

#include "cuda/nvml_calls.hpp"
#include "simulator/devices.hpp"
#include "simulator/entry.hpp"
#include "simulator/memory.hpp"

namespace standin::cuda {
namespace {

// The digits of the UUID that CUDA gives, without the prefix and the dashes of NVML's spelling.
std::string uuid_digits(int device) {
  std::string digits;
  for (const unsigned char byte : device_serial(device)) {
    std::array<char, 3> pair{};
    std::snprintf(pair.data(), pair.size(), "%02x", byte);
    digits += pair.data();
  }
  return digits;
}

void nvml_init() {}

void nvml_device_count(unsigned* count) {
  device_count(count);
}

void nvml_device_by_uuid(const char* uuid, void** handle) {
  std::string wanted = uuid;
  std::erase(wanted, '-');
  for (Device& device : machine().devices) {
    if (wanted == "GPU" + uuid_digits(device.primary->device)) {
      *handle = &device;
      return;
    }
  }
  throw Refusal{Code::not_found};
}

void nvml_memory_info(void* handle, plugpu::cuda::NvmlCalls::Memory* memory) {
  memory->total = machine().memory_per_device;
  memory->free = free_memory(static_cast<Device*>(handle)->primary->device);
  memory->used = memory->total - memory->free;
}

void nvml_driver_release(char* text, unsigned capacity) {
  write_text("simulated", text, static_cast<int>(capacity));
}

}  // namespace

STANDIN_OFFER_HEADERLESS(PlainPolicy, nvmlInit_v2, nvml_init);
STANDIN_OFFER_HEADERLESS(PlainPolicy, nvmlDeviceGetCount_v2, nvml_device_count);
STANDIN_OFFER_HEADERLESS(PlainPolicy, nvmlDeviceGetHandleByUUID, nvml_device_by_uuid);
STANDIN_OFFER_HEADERLESS(PlainPolicy, nvmlDeviceGetMemoryInfo, nvml_memory_info);
STANDIN_OFFER_HEADERLESS(PlainPolicy, nvmlSystemGetDriverVersion, nvml_driver_release);

}  // namespace standin::cuda
