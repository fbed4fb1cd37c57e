#pragma once

#include <span>

#include "api/entry.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/event.hpp"
#include "runtime/host_function.hpp"
#include "transfer/copy.hpp"

// From the handles of the runtime's objects to objects that can be used.
namespace plugpu::core {

inline Stream& from_handle(plugpu_stream handle) {
  Stream& stream = usable_stream(StreamTable::at(handle));
  running(*stream.device.backend);
  return stream;
}

inline Event& from_handle(plugpu_event handle) {
  Event& event = EventTable::at(handle);
  running(*event.device->backend);
  return event;
}

template <typename T>
std::span<const T> array_argument(const T* first, size_t count, const char* name) {
  return {count != 0 ? &required(first, name) : nullptr, count};
}

// What the program gets for a plugin's stream or event. Allowed inside a host function.
template <typename Entry>
void* exposed_handle(const Device& device, const char* operation, Entry expose, void* own) {
  void* native = own;
  if (expose != nullptr) {
    call(device, operation, expose, device.index, own, &native);
  }
  return native;
}

inline Place place_of(plugpu_device device, const void* memory) {
  return {device != PLUGPU_HOST ? &from_handle(device) : nullptr, memory};
}

// The body of a function that destroys or frees `object`, unless that is null. Inside a host
// function the work is put off, so that a destructor may run there.
template <typename Object, typename Release>
inline plugpu_status release_entry(const char* operation, Object* object, Release release) {
  if (object == nullptr) {
    return PLUGPU_OK;
  }
  try {
    if (HostFunctionScope::active()) [[unlikely]] {
      release_after_host_function([=] { release(object); });
    } else {
      release(object);
    }
    return PLUGPU_OK;
  } catch (...) {
    return report_failed_release(operation);
  }
}

}  // namespace plugpu::core
