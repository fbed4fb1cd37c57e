#pragma once

#include <plugpu/abi/types.h>

#include <memory>
#include <string>

#include "memory/segment.hpp"

namespace plugpu::core {

// Addresses that get their memory later, a page at a time. Any thread, with no Lock held.
class PageSource {
 public:
  virtual ~PageSource() = default;

  // A listed segment of at least that size, with no memory behind it. Null if there are not that
  // many addresses.
  virtual Segment* reserve(std::size_t size) = 0;

  // Throws PLUGPU_OUT_OF_MEMORY if there is not that much.
  virtual void map(const Block& pages) = 0;

  // The caller of these two has a CaptureExclusion. The segment has left its arena.
  virtual void unmap(const Block& pages) = 0;
  virtual void release(Segment& segment) noexcept = 0;
};

// What a device asks of every block and segment.
struct AllocationRules {
  std::size_t alignment = block_alignment;
  std::size_t largest_segment = SIZE_MAX;
};

// Where a pool's segments come from. Any thread, with no Lock held.
class MemorySource {
 public:
  virtual ~MemorySource() = default;

  // A listed segment of that size. Throws PLUGPU_OUT_OF_MEMORY if there is not that much.
  virtual Segment& obtain(std::size_t size) = 0;

  // Takes back a segment that has left its arena. The caller has a CaptureExclusion.
  virtual void discard(Segment& segment) noexcept = 0;

  // Null unless segments are to be growable, and can be.
  virtual PageSource* pages() { return nullptr; }

  // If so, discard() and unmap() need no CaptureExclusion.
  [[nodiscard]] virtual bool can_free_beside_captures() const { return false; }

  [[nodiscard]] virtual AllocationRules rules() const noexcept { return {}; }
  [[nodiscard]] virtual std::uint64_t capacity() const = 0;  // 0 if it is not known.
  [[nodiscard]] virtual plugpu_memory_info room() const = 0;

  // For a message: "on cuda:1", and what helps against fragmentation, if anything does.
  [[nodiscard]] virtual std::string place() const = 0;
  [[nodiscard]] virtual const char* advice() const { return ""; }
};

std::unique_ptr<MemorySource> device_memory(Device& device);

// Host memory that is pinned for the device: its plugin's, or else pages of our own.
std::unique_ptr<MemorySource> pinned_memory(Device& device);

}  // namespace plugpu::core
