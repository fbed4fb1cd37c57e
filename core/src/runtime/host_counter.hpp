#pragma once

#include <cstdint>

#include "runtime/stream.hpp"
#include "runtime/watchdog.hpp"

// The two entries of the counter extension, made of host functions, for a device without them.
namespace plugpu::core {

// Where host functions share a thread, one that waits could hold up the store that it waits for.
inline bool has_host_counters(const Backend& backend) noexcept {
  return backend.has(PLUGPU_PLUGIN_HOST_FUNCTIONS_MAY_BLOCK) &&
         backend.ext.host_function.enqueue != nullptr;
}

// `watchdog` is that of the stream's device.
void queue_host_store(Stream& stream, Watchdog& watchdog, const WatchedWord& word,
                      std::uint64_t value);
void queue_host_wait(Stream& stream, const WatchedWord& word, std::uint64_t value);

}  // namespace plugpu::core
