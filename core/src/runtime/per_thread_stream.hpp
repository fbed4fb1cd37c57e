#pragma once

#include "runtime/streams.hpp"

// Note [Per-thread streams]
// The vendor's handle means another stream on each thread, so each thread has a Stream of its own
// for it, and only that thread gives the handle to the plugin. Other threads still free its memory
// and use its buffers, and do so through events that the owner records:
// - one when it reuses a block that earlier work may still use, which a new user waits for;
// - one at its next call after another thread has asked whether the stream is idle;
// - one as it ends, which closes the stream.
// A plugin that has no such stream gets an ordinary one for each thread, which needs none of this.
namespace plugpu::core {

plugpu_stream per_thread_stream(Device& device);

// Whether adopting `native` means that stream.
bool names_per_thread_stream(const Device& device, plugpu_native_stream native) noexcept;

Stream& checked_per_thread_stream(const StreamHandle& handle);

// The stream that this thread's work for the handle goes to.
inline Stream& usable_stream(const StreamHandle& handle) {
  if (handle.kind == Stream::Kind::per_thread) [[unlikely]] {
    return checked_per_thread_stream(handle);
  }
  return *handle.stream;
}

}  // namespace plugpu::core
