#pragma once

#include <plugpu/abi/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/dispatch.hpp"
#include "backend/records.hpp"
#include "loader/backend_table.hpp"

namespace plugpu::core {

// The record for any name at all, after case, blanks and aliases. Loads nothing.
Backend& find_backend(std::string_view name);

// Those of plugpu_backend_list. Loads nothing.
std::vector<Backend*> listed_backends();

// The one of those with that very name, or null. Unlike find_backend() it keeps nothing of a name
// that nobody provides.
Backend* find_listed_backend(std::string_view name);

// Loads the plugin and starts its driver, once. False if the backend has no devices.
bool try_start(Backend& backend);

// The same, throwing the backend's status and reason. This is also how used_after_fork is thrown.
void start(Backend& backend);

// Throws PLUGPU_INVALID_DEVICE, naming the devices there are, for an index out of range.
Device& device_at(Backend& backend, std::int32_t index);

// "cuda:0, cuda:1". The backend is running.
std::string device_names(const Backend& backend);

// Asked of the plugin once, checked, and kept.
const plugpu_backend_info& backend_info(Backend& backend);
const plugpu_device_info& device_info(const Device& device);

// `flags` is PLUGPU_MEMORY_INFO_*. Whatever they are, `free` may be PLUGPU_UNKNOWN_SIZE.
plugpu_memory_info memory_info(const Device& device, std::uint32_t flags);

// The device at an index that the plugin gave. The backend is running.
inline Device& reported_device(const Backend& backend, std::int32_t index) {
  if (static_cast<std::uint32_t>(index) >= backend.devices.size()) [[unlikely]] {
    fail(PLUGPU_VENDOR_ERROR, "the {} plugin says that device {} is current, but it has {}",
         backend.name.c_str(), index, backend.devices.size());
  }
  return backend.devices[index];
}

// The backend is running.
inline Device& current_device(const Backend& backend) {
  std::int32_t index = 0;
  if (backend.devices.size() > 1) {
    call(backend, "get_device", backend.table.get_device, &index);
  }
  return reported_device(backend, index);
}

}  // namespace plugpu::core
