#pragma once

#include "backend/dispatch.hpp"

namespace plugpu::core {

// Whether the plugin gives that PLUGPU_CAPTURE_* flag for the device.
inline bool has_capture_flag(const Device& device, std::uint32_t flag) noexcept {
  const auto entry = device.backend->ext.graph.capture_flags;
  std::uint32_t flags = 0;
  ErrorRecord error;
  return entry != nullptr &&
         try_call(device, "graph_capture_flags", error, entry, device.index, &flags) == PLUGPU_OK &&
         (flags & flag) != 0;
}

}  // namespace plugpu::core
