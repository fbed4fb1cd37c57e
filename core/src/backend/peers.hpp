#pragma once

#include "backend/dispatch.hpp"

namespace plugpu::core {

// Whether `device` can read and write the memory of `peer` directly. Creates no context and enables
// nothing: before a kernel uses that memory, the module extension's `enable_peer_access` must
// succeed.
inline bool can_access_peer(const Device& device, const Device& peer) {
  if (&device == &peer || device.backend != peer.backend) {
    return &device == &peer;
  }
  std::int32_t can = 0;
  return call_if_supported(device, "can_access_peer", device.backend->table.can_access_peer,
                           peer.index, &can)
             ? can != 0
             : device.backend->has(PLUGPU_PLUGIN_HOST_MEMORY);
}

}  // namespace plugpu::core
