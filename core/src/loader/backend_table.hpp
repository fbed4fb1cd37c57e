#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "backend/records.hpp"
#include "loader/first_use.hpp"

// The record of each backend that has been named, with how far its loading has come.
namespace plugpu::core {

// Why a backend has no devices. Never freed.
struct Unavailable {
  plugpu_status status;
  const char* reason;
  std::int32_t vendor_code = 0;
  const Unavailable* earlier = nullptr;
};

struct BackendLoading {
  enum class Stage {
    unloaded,
    loaded,
    starting,
    running,
    no_devices,  // `start` failed.
    unsafe,      // The driver did not survive the probe, and is never called here.
    forked,
  };

  FirstUse first_use;
  std::atomic<Stage> stage{Stage::unloaded};
  std::atomic<const Unavailable*> failure{nullptr};
  std::atomic<std::uint64_t> failed_in_round{0};  // A failed load stands until the next round.
  // True while its library is being opened, and for good in a child that was forked meanwhile.
  std::atomic<bool> is_half_opened{false};

  // Final once it is loaded.
  const char* path = "";
  const char* real_path = "";
  decltype(&plugpu_plugin_entry) entry = nullptr;

  std::atomic<const plugpu_backend_info*> info{nullptr};
  std::atomic<const plugpu_device_info*>* device_infos = nullptr;  // One for each device.
};

// The record with exactly that name, which is made if there is none.
Backend& backend_record(std::string_view name);

// The same if its plugin is in this process, or else null.
Backend* find_loaded_backend(std::string_view name) noexcept;

// Those whose plugin is in this process.
std::vector<Backend*> loaded_backends();

}  // namespace plugpu::core
