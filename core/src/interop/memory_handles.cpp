#include "interop/memory_handles.hpp"

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "runtime/device_state.hpp"

namespace plugpu::core {

std::optional<MemoryHandle> handle_of(const Device& device, const void* memory) {
  MemoryHandle found;
  if (!call_if_supported(device, "interop_expose_memory", device.backend->ext.interop.expose_memory,
                         memory, &found.handle, &found.offset)) {
    return std::nullopt;
  }
  check_made(device, "interop_expose_memory", found.handle);
  return found;
}

AdoptedMemory::AdoptedMemory(Device& device, void* handle, std::uint64_t size) : device_(device) {
  const plugpu_ext_interop& entries = device.backend->ext.interop;
  if (entries.adopt_memory == nullptr || entries.release_memory == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "the tensor is given as a handle, and {} cannot take one over",
         device.id.c_str());
  }
  call_on(device, "interop_adopt_memory", entries.adopt_memory, handle, size, &memory_);
  check_made(device, "interop_adopt_memory", memory_);
}

AdoptedMemory::~AdoptedMemory() {
  if (is_running(device_)) {
    attempt(PLUGPU_LOG_WARNING, "letting go of a tensor's handle", [&] {
      call(device_, "interop_release_memory", device_.backend->ext.interop.release_memory,
           device_.index, memory_);
    });
  }
}

}  // namespace plugpu::core
