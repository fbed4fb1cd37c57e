#include "forwarder/contexts.hpp"

#include <array>
#include <map>
#include <mutex>
#include <utility>

namespace standin::forwarder {
namespace {

using plugpu::cuda::EntryCalls;
using plugpu::cuda::pinned_api_version;

struct Started {
  Calls calls;
  CUresult result = CUDA_ERROR_NO_DEVICE;
};

struct Records {
  std::mutex mutex;
  std::map<int, CUcontext> contexts;
  std::map<const void*, int> devices;
};

thread_local hipError_t last_error = hipSuccess;

void* find_in_driver(const void* entries, const char* name, int since) {
  void* address = nullptr;
  static_cast<const EntryCalls*>(entries)->find(name, &address,
                                                since != 0 ? since : pinned_api_version,
                                                CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  return address;
}

Started start() try {
  const EntryCalls entries(plugpu::sdk::SharedLibrary::open(std::array{"libcuda.so.1"}));
  if (entries.missing() != nullptr) {
    return {};
  }
  const Calls calls(&entries, find_in_driver);
  return {calls, calls.missing() == nullptr ? calls.init(0) : CUDA_ERROR_NOT_FOUND};
} catch (const plugpu::sdk::Error&) {
  return {};
}

const Started& started() {
  static const Started once = start();
  return once;
}

Records& records() {
  static auto* const kept = new Records;
  return *kept;
}

}  // namespace

const Calls* driver() {
  return start_result() == CUDA_SUCCESS ? &started().calls : nullptr;
}

CUresult start_result() {
  return started().result;
}

hipError_t finish(CUresult result) {
  const auto error = static_cast<hipError_t>(result);
  if (error != hipSuccess && error != hipErrorNotReady) {
    last_error = error;
  }
  return error;
}

hipError_t take_last_error() {
  return std::exchange(last_error, hipSuccess);
}

int& thread_device() {
  thread_local int device = 0;
  return device;
}

CUresult device_context(int device, CUcontext* context) {
  const std::lock_guard lock(records().mutex);
  CUcontext& kept = records().contexts[device];
  if (kept == nullptr) {
    if (const CUresult result = invoke(&Calls::context_create, &kept, 0U, device)) {
      return result;
    }
    CUcontext popped = nullptr;
    invoke(&Calls::context_pop, &popped);
  }
  *context = kept;
  return CUDA_SUCCESS;
}

int device_of(const void* object) {
  const std::lock_guard lock(records().mutex);
  const auto found = records().devices.find(object);
  return found != records().devices.end() ? found->second : thread_device();
}

void remember(const void* object, int device) {
  const std::lock_guard lock(records().mutex);
  records().devices[object] = device;
}

void forget(const void* object) {
  const std::lock_guard lock(records().mutex);
  records().devices.erase(object);
}

Entered::Entered(int device) {
  CUcontext context = nullptr;
  result_ = device_context(device, &context);
  if (result_ == CUDA_SUCCESS) {
    result_ = invoke(&Calls::context_push, context);
  }
}

Entered::~Entered() {
  if (result_ == CUDA_SUCCESS) {
    CUcontext popped = nullptr;
    invoke(&Calls::context_pop, &popped);
  }
}

}  // namespace standin::forwarder
