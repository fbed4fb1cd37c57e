#include "backend/capture_flags.hpp"
#include "diagnostics/attempt.hpp"
#include "loader/registry.hpp"
#include "memory/segment_map.hpp"
#include "memory/source.hpp"
#include "memory/virtual_memory.hpp"
#include "platform/settings.hpp"

namespace plugpu::core {
namespace {

AllocationRules rules_of(const Device& device) {
  if (device.backend->table.abi_minor == 0) {
    return {};  // It has none to give, and need not be able to describe the device.
  }
  const plugpu_device_info& info = device_info(device);
  return {info.alignment, info.max_allocation != 0 ? info.max_allocation : SIZE_MAX};
}

class DeviceSource final : public MemorySource {
 public:
  explicit DeviceSource(Device& device)
      : device_(device),
        rules_(rules_of(device)),
        is_growable_(growable_enabled()),
        pages_(device) {}

  Segment& obtain(std::size_t size) override {
    if (size > rules_.largest_segment) {
      fail(PLUGPU_OUT_OF_MEMORY, "the driver gives at most {} in one allocation, so split it",
           size_text(rules_.largest_segment));
    }
    void* memory = nullptr;
    // Not call_on(), which would empty the cache from inside the pool.
    call(device_, "allocate", device_.backend->table.allocate, device_.index, std::uint64_t{size},
         &memory);
    check_made(device_, "allocate", memory);
    return list_segment(memory, size);
  }

  void discard(Segment& segment) noexcept override {
    // It leaves the map first, since the plugin may give its addresses to another thread at once.
    void* memory = segment.blocks.first().pointer();
    const std::uint64_t size = segment.size;
    unlist_segment(segment);
    attempt(PLUGPU_LOG_WARNING, "giving memory back", [&] {
      call(device_, "deallocate", device_.backend->table.deallocate, device_.index, memory, size);
    });
  }

  PageSource* pages() override { return is_growable_ && pages_.is_usable() ? &pages_ : nullptr; }

  [[nodiscard]] bool can_free_beside_captures() const override {
    return has_capture_flag(device_, PLUGPU_CAPTURE_ALLOWS_FREES);
  }

  [[nodiscard]] AllocationRules rules() const noexcept override { return rules_; }
  [[nodiscard]] std::uint64_t capacity() const override {
    return device_info(device_).memory_total;
  }
  [[nodiscard]] plugpu_memory_info room() const override { return memory_info(device_, 0); }
  [[nodiscard]] std::string place() const override { return "on " + device_.id; }
  [[nodiscard]] const char* advice() const override {
    return is_growable_ ? ""
                        : ". The setting \"growable\" (PLUGPU_GROWABLE=on) avoids most of that";
  }

 private:
  Device& device_;
  AllocationRules rules_;
  bool is_growable_;
  VirtualMemory pages_;
};

}  // namespace

std::unique_ptr<MemorySource> device_memory(Device& device) {
  return std::make_unique<DeviceSource>(device);
}

}  // namespace plugpu::core
