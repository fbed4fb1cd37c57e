#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "backend/records.hpp"
#include "platform/protection.hpp"

namespace plugpu::core {

// Host memory that any number of backends can pin, each on first need. That no backend has it to
// itself is what allows one buffer to be pinned for two vendors.
class HostPages {
 public:
  // Zeroed pages of the core's own.
  explicit HostPages(std::size_t size);

  // From the device's plugin if that has host memory to give, or else as above.
  HostPages(std::size_t size, Device& device);

  // The program's, which it keeps.
  HostPages(std::span<std::byte> memory, Protection protection) noexcept;

  // No queued work may use the pages. May block.
  ~HostPages();
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  [[nodiscard]] bool is_of_core() const noexcept { return origin_ == Origin::core; }

  // Says whether the device's copies with the memory can now be queued. False, for good, only for
  // memory that is not the core's and that its driver never pins. Any other failure throws.
  bool pin_for(Device& device) {
    return latest_.load(std::memory_order_acquire) == device.backend || pin_slowly(device);
  }

  // For a caller that has another way: logs a failure, and asks no driver twice for memory that is
  // not the core's.
  bool try_pin_for(Device& device) noexcept;

  // The caller of these two is the only user of the pages. The second gives the device whose
  // capture is in the way, or null when it is done.
  [[nodiscard]] std::vector<Device*> pinners() const;
  Device* unpin() noexcept;

 private:
  enum class Origin { core, plugin, program };

  struct Pin {
    // `unneeded`: the backend reaches the memory without a pin of ours.
    enum class State { pending, pinned, unneeded, refused };

    Device* device;
    State state;
  };

  bool pin_slowly(Device& device);
  Pin::State ask_to_pin(Device& device);
  std::vector<Pin>::iterator find_pin(const Backend* backend);

  std::byte* data_ = nullptr;
  std::size_t size_;
  Origin origin_ = Origin::core;
  Device* giver_ = nullptr;  // Of a plugin's.
  Protection protection_ = Protection::writable;
  bool is_stuck_ = false;  // A driver has failed to unpin it.
  std::atomic<const Backend*> latest_{nullptr};
  std::vector<Pin> pins_;
};

}  // namespace plugpu::core
