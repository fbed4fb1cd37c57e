#pragma once

#include <cstddef>

#include "backend/dispatch.hpp"
#include "base/sized.hpp"
#include "runtime/stream.hpp"
#include "transfer/region.hpp"

// The plugin's own copy. Nothing here checks a range or declares a use.
namespace plugpu::core {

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

// The same for rows. Where the plugin has no strided copy, each row is a copy of its own.
void queue_copy(Stream& stream, const Region& destination, const Region& source);

// With one call, and between two devices of a backend too. False if the plugin cannot.
bool try_queue_copy(Stream& stream, const Region& destination, const Region& source);

}  // namespace plugpu::core
