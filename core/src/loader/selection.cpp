#include "loader/selection.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "loader/device_text.hpp"
#include "loader/gpu_numbers.hpp"
#include "loader/loading.hpp"
#include "loader/policy.hpp"
#include "loader/registry.hpp"
#include "platform/settings.hpp"

namespace plugpu::core {
namespace {

void append_devices(const Backend& backend, std::vector<Device*>& devices) {
  for (Device& device : backend.devices) {
    devices.push_back(&device);
  }
}

std::vector<Device*> usable(std::vector<Device*> gpus) {
  std::erase_if(gpus, [](const Device* gpu) { return !gpu->backend->running.load(); });
  return gpus;
}

[[noreturn]] void refuse_for_want_of_gpus() {
  plugpu_status status = PLUGPU_NO_DEVICE;
  std::string reasons;
  for (Backend* backend : listed_backends()) {
    const bool may_have_gpus =
        load_plugin(*backend) != nullptr
            ? backend->name != "cpu"
            : backend->has(PLUGPU_PLUGIN_ACCELERATOR | PLUGPU_PLUGIN_PORTABLE);
    if (const Unavailable* why = may_have_gpus ? start_backend(*backend) : nullptr) {
      status = why->status == PLUGPU_USED_AFTER_FORK ? why->status : status;
      append_listed(reasons, fmt::format("{}: {}", backend->name, status_name(why->status)));
    } else if (may_have_gpus) {
      append_listed(reasons, fmt::format("{}: no device that counts as one", backend->name));
    }
  }
  fail(status, "there is no GPU ({}); `plugpu doctor` says why", reasons);
}

// Never empty.
std::vector<Device*> devices_to_choose_from(Backend* backend) {
  std::vector<Device*> devices;
  if (backend != nullptr) {
    start(*backend);
    append_devices(*backend, devices);
  } else if (devices = usable(preferred_gpus()); devices.empty()) {
    refuse_for_want_of_gpus();
  }
  return devices;
}

Device& gpu_at(std::int32_t index) {
  const std::vector<Device*> gpus = numbered_gpus(static_cast<std::size_t>(index) + 1);
  if (gpus.empty()) {
    refuse_for_want_of_gpus();
  }
  if (index >= std::ssize(gpus)) {
    fail(PLUGPU_INVALID_DEVICE, "the index is out of range, as the last GPU is gpu:{}",
         gpus.size() - 1);
  }
  start(*gpus[index]->backend);
  return *gpus[index];
}

Device& device_of_backend(Backend& backend, std::optional<std::int32_t> index) {
  start(backend);
  if (index >= std::ssize(backend.devices)) {
    fail(PLUGPU_INVALID_DEVICE, "the index is out of range");
  }
  return index ? backend.devices[*index] : current_device(backend);
}

bool has_identity(const Device& device, const DeviceText& parsed, const std::string& uuid) {
  try {
    const plugpu_device_info& info = device_info(device);
    return parsed.form == DeviceText::Form::pci_address
               ? parse_pci_address(info.pci_address) == parsed.address
               : !uuid.empty() && uuid_key(info.uuid) == uuid;
  } catch (const Failure&) {
    return false;  // A device that cannot describe itself must not hide the one that is wanted.
  }
}

Device* device_with_identity(const DeviceText& parsed, std::string_view text) {
  const std::string uuid = uuid_key(text);
  std::vector<Backend*> backends = listed_backends();
  std::ranges::stable_partition(backends, [](Backend* backend) {
    return load_plugin(*backend) != nullptr || !backend->has(PLUGPU_PLUGIN_PORTABLE);
  });
  for (Backend* backend : backends) {
    for (Device& device : try_start(*backend) ? backend->devices : std::span<Device>()) {
      if (has_identity(device, parsed, uuid)) {
        return &device;
      }
    }
  }
  return nullptr;
}

Device& resolve_device_text(std::string_view text) {
  const DeviceText parsed = parse_device_text(text);
  if (parsed.form == DeviceText::Form::gpu) {
    return gpu_at(parsed.index.value_or(0));
  }
  if (parsed.form == DeviceText::Form::backend) {
    const std::string name = aliased_name(parsed.backend, setting("alias"));
    if (Backend* backend = find_listed_backend(name)) {
      return device_of_backend(*backend, parsed.index);
    }
  }
  if (Device* device = device_with_identity(parsed, text)) {
    return *device;
  }
  switch (parsed.form) {
    case DeviceText::Form::backend:
      fail(PLUGPU_INVALID_DEVICE, "no plugin provides a backend of that name");
    case DeviceText::Form::pci_address:
      fail(PLUGPU_INVALID_DEVICE, "no device has that PCI address");
    case DeviceText::Form::uuid:
      fail(PLUGPU_INVALID_DEVICE, "no device has that UUID");
    default:
      fail(PLUGPU_INVALID_DEVICE,
           "a device is written as cuda:1, cuda, gpu:0, a UUID or a PCI address");
  }
}

std::string all_device_names() {
  std::string names;
  for (Backend* backend : listed_backends()) {
    if (try_start(*backend)) {
      append_listed(names, device_names(*backend));
    }
  }
  return names.empty() ? "none" : names;
}

Device& parse_device_from(std::string_view text, const char* source) {
  try {
    return resolve_device_text(text);
  } catch (const Failure& failure) {
    const std::string_view why = failure.what();
    throw Failure(
        failure.status(),
        fmt::format("cannot use the device {}{}: {}{} Devices here: {}.", quoted_text(text), source,
                    why, why.ends_with('.') ? "" : ".", all_device_names()),
        failure.vendor_code());
  }
}

}  // namespace

std::vector<Device*> all_devices() {
  std::vector<Device*> devices;
  for (Backend* backend : listed_backends()) {
    if (try_start(*backend)) {
      append_devices(*backend, devices);
    }
  }
  numbered_gpus();  // The host has seen this order now, so a rescan must not disturb it.
  return devices;
}

std::vector<Device*> all_gpus() {
  return usable(numbered_gpus());
}

Device& parse_device(std::string_view text) {
  return parse_device_from(text, "");
}

Device& default_device() {
  if (const char* text = setting("device")) {
    return parse_device_from(text, " that PLUGPU_DEVICE names");
  }
  // Otherwise a mistyped setting would move the work to the CPU, unnoticed.
  if (const auto bad = bad_loading_variable()) {
    fail(PLUGPU_INVALID_ARGUMENT, "cannot choose a default device: {}. {}", bad->reason, bad->fix);
  }
  const std::vector<Device*> gpus = usable(preferred_gpus());
  if (!gpus.empty()) {
    return *gpus.front();
  }
  // A user who left out the CPU needs to know why there is no GPU.
  if (!is_allowed_backend("cpu", setting("backends"))) {
    refuse_for_want_of_gpus();
  }
  return device_at(find_backend("cpu"), 0);
}

Device& device_with_most_free_memory(Backend* backend) {
  const std::vector<Device*> devices = devices_to_choose_from(backend);
  Device* best = devices.front();
  if (devices.size() == 1) {
    return *best;
  }
  std::optional<std::pair<bool, std::uint64_t>> most;
  std::optional<Failure> failure;
  for (Device* device : devices) {
    try {
      // Those that cannot tell come last, and go by their size.
      const plugpu_memory_info info = memory_info(*device, 0);
      const bool is_known = info.free != PLUGPU_UNKNOWN_SIZE;
      if (const std::pair room(is_known, is_known ? info.free : info.total); room > most) {
        best = device;
        most = room;
      }
    } catch (const Failure& one) {
      failure = one;  // A full or lost device may fail the query, and is then passed over.
    }
  }
  if (!most && failure) {
    throw Failure(*failure);
  }
  return *best;
}

std::optional<std::int32_t> local_rank() {
  // The innermost launcher first: torchrun or mpirun under srun inherits one SLURM_LOCALID for all.
  for (const char* name : {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    const std::string_view text = trimmed(or_empty(secure_getenv(name)));
    if (text.empty() || text == "-1") {  // Training scripts write -1 for "not distributed".
      continue;
    }
    const auto rank = parse_unsigned(text);
    if (!rank || *rank > INT32_MAX) {
      fail(PLUGPU_INVALID_ARGUMENT, "{} is {}, but must be a rank from 0 up", name,
           quoted_text(text));
    }
    return static_cast<std::int32_t>(*rank);
  }
  return std::nullopt;
}

Device& device_for_local_rank(Backend* backend) {
  const auto rank = static_cast<std::size_t>(local_rank().value_or(0));
  const std::vector<Device*> devices = devices_to_choose_from(backend);
  return *devices[rank % devices.size()];
}

}  // namespace plugpu::core
