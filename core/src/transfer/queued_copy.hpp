#pragma once

#include <cstddef>

#include "backend/dispatch.hpp"
#include "base/sized.hpp"
#include "runtime/stream.hpp"

// The plugin's own copy. Nothing here checks a range or declares a use.
namespace plugpu::core {

// One end of a copy. A null device is host memory.
struct Place {
  Device* device;
  std::byte* data;

  Place(Device* its_device, const void* its_data) noexcept
      : device(its_device), data(static_cast<std::byte*>(const_cast<void*>(its_data))) {}

  [[nodiscard]] Place operator+(std::size_t offset) const noexcept {
    return {device, data + offset};
  }
  [[nodiscard]] std::int32_t index() const noexcept {
    return device != nullptr ? device->index : PLUGPU_HOST_INDEX;
  }
};

// Of a copy between a device and the host.
inline Place host_end(Place destination, Place source) noexcept {
  return destination.device == nullptr ? destination : source;
}

inline plugpu_copy_arguments copy_arguments(Place destination, Place source, std::size_t size) {
  auto arguments = make_record<plugpu_copy_arguments>();
  arguments.destination = destination.data;
  arguments.source = source.data;
  arguments.size = size;
  arguments.destination_device = destination.index();
  arguments.source_device = source.index();
  return arguments;
}

// Within the stream's device, or between it and pinned memory.
inline void queue_copy(Stream& stream, Place destination, Place source, std::size_t size) {
  const plugpu_copy_arguments arguments = copy_arguments(destination, source, size);
  call_on(stream.device, "copy", stream.device.backend->table.copy, stream.native, &arguments);
}

}  // namespace plugpu::core
