#pragma once

#include <vector>

#include "platform/thread_owned.hpp"
#include "runtime/per_thread_stream.hpp"

namespace plugpu::core {

// A thread's current streams, by device ordinal. Null stands for the default stream.
class CurrentStreams {
 public:
  static plugpu_stream& slot(const Device& device) {
    plugpu_stream* found = find_slot(device);
    return found != nullptr ? *found : make_slot(device);
  }

  // Null if slot() would have to make it.
  static plugpu_stream* find_slot(const Device& device) noexcept {
    CurrentStreams* own = ThreadOwned<CurrentStreams>::find();
    return own != nullptr && device.ordinal < own->slots_.size() ? &own->slots_[device.ordinal]
                                                                 : nullptr;
  }

  static plugpu_stream handle(Device& device) { return or_default(slot(device), device); }

  static plugpu_stream or_default(plugpu_stream stream, Device& device) {
    return stream != nullptr ? stream : default_stream(device);
  }

 private:
  static plugpu_stream& make_slot(const Device& device);

  std::vector<plugpu_stream> slots_;
};

// Null if its handle has been destroyed.
inline Stream* find_current_stream(Device& device) {
  const StreamHandle* found = StreamTable::find(CurrentStreams::handle(device));
  return found != nullptr ? &usable_stream(*found) : nullptr;
}

inline Stream& current_stream(Device& device) {
  Stream* stream = find_current_stream(device);
  if (stream == nullptr) [[unlikely]] {
    fail(PLUGPU_INVALID_HANDLE,
         "this thread's current stream on {} has been destroyed. Make another stream current.",
         device.id.c_str());
  }
  return *stream;
}

}  // namespace plugpu::core
