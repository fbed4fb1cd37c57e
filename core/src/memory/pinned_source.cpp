#include "base/failure.hpp"
#include "memory/pinned_ranges.hpp"
#include "memory/segment_map.hpp"
#include "memory/source.hpp"
#include "platform/limits.hpp"

namespace plugpu::core {
namespace {

class PinnedSource final : public MemorySource {
 public:
  explicit PinnedSource(Device& device) : device_(device) {}

  Segment& obtain(std::size_t size) override {
    // Pinning touches every page, and the kernel would answer a shortage by killing the process.
    if (size > host_memory().free) {
      fail(PLUGPU_OUT_OF_MEMORY, "the host has too little free memory");
    }
    finish_unpinning();  // The new pages may get the addresses of a range that is still locked.
    auto pages = std::make_unique<HostPages>(size, device_);
    pages->pin_for(device_);
    Segment& segment = list_segment(pages->data(), size);
    segment.pages = std::move(pages);
    return segment;
  }

  void discard(Segment& segment) noexcept override {
    const std::unique_ptr<HostPages> pages = std::move(segment.pages);
    unlist_segment(segment);
  }

  [[nodiscard]] std::uint64_t capacity() const override { return host_memory().total; }
  [[nodiscard]] plugpu_memory_info room() const override { return host_memory(); }
  [[nodiscard]] std::string place() const override { return "of pinned memory for " + device_.id; }

 private:
  Device& device_;
};

}  // namespace

std::unique_ptr<MemorySource> pinned_memory(Device& device) {
  return std::make_unique<PinnedSource>(device);
}

}  // namespace plugpu::core
