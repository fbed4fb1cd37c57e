#include "runtime/host_pages.hpp"

#include <algorithm>
#include <mutex>

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/pages.hpp"
#include "runtime/capture_exclusion.hpp"

namespace plugpu::core {
namespace {

// Guards `pins_` of all HostPages, which cannot own a Lock since they are destroyed.
struct PinLock : Lock {};

}  // namespace

HostPages::HostPages(std::size_t size) : data_(map_pages(size)), size_(whole_pages(size)) {}

HostPages::HostPages(std::size_t size, Device& device) : size_(whole_pages(size)) {
  const auto allocate = device.backend->ext.host_memory.allocate;
  void* memory = nullptr;
  ErrorRecord error;
  // Not call_on(), which would empty the cache from inside the pool.
  const plugpu_status status = allocate == nullptr
                                   ? PLUGPU_UNSUPPORTED
                                   : try_call(device, "host_memory_allocate", error, allocate,
                                              device.index, std::uint64_t{size_}, &memory);
  if (status == PLUGPU_UNSUPPORTED) {
    data_ = map_pages(size);
    return;
  }
  if (status != PLUGPU_OK) {
    throw_plugin_failure(device, "host_memory_allocate", status, error);
  }
  check_made(device, "host_memory_allocate", memory);
  data_ = static_cast<std::byte*>(memory);
  origin_ = Origin::plugin;
  giver_ = &device;
}

HostPages::HostPages(std::span<std::byte> memory, Protection protection) noexcept
    : data_(memory.data()),
      size_(memory.size()),
      origin_(Origin::program),
      protection_(protection) {}

HostPages::~HostPages() {
  if (const Device* captured = unpin()) {
    log(PLUGPU_LOG_WARNING, "cannot unpin memory for {} while one of its streams is being captured",
        captured->id.c_str());
    return;
  }
  // A driver that still knows these addresses would mistake whatever is mapped there next.
  if (is_stuck_) {
    return;
  }
  if (origin_ == Origin::core) {
    unmap_pages(data_, size_);
  } else if (origin_ == Origin::plugin && is_running(*giver_)) {
    attempt(PLUGPU_LOG_WARNING, "giving host memory back", [&] {
      call(*giver_, "host_memory_deallocate", giver_->backend->ext.host_memory.deallocate,
           giver_->index, static_cast<void*>(data_), std::uint64_t{size_});
    });
  }
}

std::vector<Device*> HostPages::pinners() const {
  std::vector<Device*> devices;
  devices.reserve(pins_.size());
  for (const Pin& pin : pins_) {
    devices.push_back(pin.device);
  }
  return devices;
}

Device* HostPages::unpin() noexcept {
  Device* captured = nullptr;
  latest_ = nullptr;
  // The last first, since a later backend may rest on the pin of an earlier one.
  while (captured == nullptr && !pins_.empty()) {
    Device& device = *pins_.back().device;
    if (pins_.back().state == Pin::State::pinned && is_running(device)) {
      is_stuck_ |= !attempt(PLUGPU_LOG_WARNING, "unpinning host memory", [&] {
        if (const CaptureExclusion exclusion(device); exclusion) {
          call_on(device, "pinning_unpin", device.backend->ext.pinning.unpin,
                  static_cast<void*>(data_));
        } else {
          captured = &device;
        }
      });
    }
    if (captured == nullptr) {
      pins_.pop_back();
    }
  }
  return captured;
}

std::vector<HostPages::Pin>::iterator HostPages::find_pin(const Backend* backend) {
  return std::find_if(pins_.begin(), pins_.end(),
                      [&](const Pin& pin) { return pin.device->backend == backend; });
}

bool HostPages::try_pin_for(Device& device) noexcept {
  bool is_pinned = false;
  attempt(PLUGPU_LOG_WARNING, "pinning memory for a second backend", [&] {
    try {
      is_pinned = pin_for(device);
    } catch (const Failure& failure) {
      if (origin_ != Origin::core && failure.status() != PLUGPU_DEVICE_LOST) {
        const std::lock_guard guard(immortal<PinLock>());
        if (find_pin(device.backend) == pins_.end()) {
          pins_.push_back({&device, Pin::State::refused});
        }
      }
      throw;
    }
  });
  return is_pinned;
}

HostPages::Pin::State HostPages::ask_to_pin(Device& device) {
  const plugpu_ext_pinning& entries = device.backend->ext.pinning;
  if (origin_ == Origin::core) {
    call(device, "pinning_pin", entries.pin, device.index, static_cast<void*>(data_),
         std::uint64_t{size_});
    return Pin::State::pinned;
  }
  // cuMemHostRegister has been seen never to return for a private file of some MiB.
  if (entries.pin_foreign == nullptr || protection_ == Protection::private_file) {
    return Pin::State::refused;
  }
  const std::uint32_t flags = is_writable(protection_) ? 0 : std::uint32_t{PLUGPU_PIN_READ_ONLY};
  try {
    call(device, "pinning_pin_foreign", entries.pin_foreign, device.index,
         static_cast<void*>(data_), std::uint64_t{size_}, flags);
    return Pin::State::pinned;
  } catch (const Failure& failure) {
    // Linux refuses a lasting pin of pages that it must write back to a disk, and not every driver
    // can tell that from a shortage.
    if (failure.status() == PLUGPU_UNSUPPORTED ||
        (failure.status() == PLUGPU_OUT_OF_MEMORY && protection_ == Protection::shared_file)) {
      log(PLUGPU_LOG_INFO, "copies will treat this memory as pageable: {}", failure.what());
      return Pin::State::refused;
    }
    // Two backends can rest on one driver, which then keeps a single record for both.
    const std::lock_guard guard(immortal<PinLock>());
    const auto is_pinned = [](const Pin& pin) { return pin.state == Pin::State::pinned; };
    if (failure.status() == PLUGPU_INVALID_STATE &&
        (origin_ == Origin::plugin || std::ranges::any_of(pins_, is_pinned))) {
      return Pin::State::unneeded;
    }
    throw;
  }
}

bool HostPages::pin_slowly(Device& device) {
  if (device.backend->ext.pinning.pin == nullptr ||
      (giver_ != nullptr && giver_->backend == device.backend)) {
    return true;
  }
  Lock& lock = immortal<PinLock>();
  for (Backoff backoff;; backoff.pause()) {
    const std::lock_guard guard(lock);
    const auto found = find_pin(device.backend);
    if (found == pins_.end()) {
      pins_.push_back({&device, Pin::State::pending});
      break;
    }
    if (found->state != Pin::State::pending) {
      return found->state != Pin::State::refused;
    }
  }

  Pin::State state{};
  try {
    state = ask_to_pin(device);
  } catch (...) {
    const std::lock_guard guard(lock);
    pins_.erase(find_pin(device.backend));
    throw;
  }
  const std::lock_guard guard(lock);
  find_pin(device.backend)->state = state;
  if (state != Pin::State::refused) {
    latest_.store(device.backend, std::memory_order_release);
  }
  return state != Pin::State::refused;
}

}  // namespace plugpu::core
