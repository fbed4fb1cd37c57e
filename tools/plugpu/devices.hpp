#pragma once

#include <plugpu/abi/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "text/table.hpp"
#include "text/terminal.hpp"

namespace plugpu::command {

struct ListedBackend {
  std::string name;
  plugpu_status status = PLUGPU_OK;
  std::string reason;
  std::string plugin;
  bool accelerator = false;
  std::int32_t device_count = 0;
  std::string driver_version;  // Each is empty if unknown.
  std::string runtime_version;
};

struct ListedDevice {
  std::string id;
  std::string backend;
  std::int32_t index = 0;
  plugpu_device_info info{};
  std::optional<std::uint64_t> memory_total;
  std::optional<std::uint64_t> memory_free;
  std::string error;  // Why some facts are missing, if a query failed.
};

struct Listing {
  std::vector<ListedBackend> backends;
  std::vector<ListedDevice> devices;
};

// The doctor shows backends the same way.
Table make_backend_table();
void add_backend_row(Table& table, const ListedBackend& backend);

// `plugpu devices`
void list_devices(Format format);

}  // namespace plugpu::command
