#pragma once

#include <memory>

#include "runtime/handle_table.hpp"
#include "runtime/stream.hpp"

// Making and destroying the handles of streams. See Note [One stream, many handles].
namespace plugpu::core {

struct StreamHandle {
  std::shared_ptr<Stream> stream;
  Stream::Kind kind = Stream::Kind::created;  // An adopted handle may be one of a stream of ours.
};

using StreamTable = HandleTable<plugpu_stream, StreamHandle, HandleKind::stream>;

plugpu_stream create_stream(Device& device, std::int32_t priority);
plugpu_stream adopt_stream(Device& device, plugpu_native_stream native);
plugpu_stream pooled_stream(Device& device, std::int32_t priority);
void destroy_stream(plugpu_stream handle);

// Ends one handle's part in the stream, and with the last one any capture that began there.
void drop_handle(Stream& stream);

plugpu_stream make_default_stream(Device& device);

inline plugpu_stream default_stream(Device& device) {
  plugpu_stream stream = state_of(device).default_stream.load(std::memory_order_acquire);
  return stream != nullptr ? stream : make_default_stream(device);
}

}  // namespace plugpu::core
