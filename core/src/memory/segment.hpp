#pragma once

#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/host_pages.hpp"
#include "runtime/stream.hpp"

// A segment is one allocation from a plugin, and is cut into blocks without gaps. Both are guarded
// by the lock of the arena that has the segment at the time.
namespace plugpu::core {

struct Block;
struct Segment;

// Small blocks keep to segments of their own, so that one of them does not pin down a large
// segment.
enum class SizeClass { small, large };

// Free blocks from the best fit upwards. Among equals the oldest segment wins, whatever addresses
// the driver gave, so that a program's use of memory is the same on every run.
struct FitKey {
  std::size_t size;
  std::uint64_t segment;
  std::uintptr_t address;

  auto operator<=>(const FitKey&) const = default;  // NOLINT(modernize-use-nullptr)
};
using FreeBlocks = std::map<FitKey, Block*>;

struct Block {
  enum class State : std::uint8_t {
    free,    // Listed in FreeBlocks, and merged with its neighbours.
    recent,  // Free, but kept whole for a request of the same size.
    live,
    held,     // Its owner freed it, but there are holds.
    waiting,  // For the work of other streams.
  };

  Segment* segment = nullptr;
  std::uintptr_t address = 0;
  std::size_t size = 0;
  std::size_t requested = 0;
  Moment freed_at =
      0;  // Until the arena's stream passes this, an earlier owner's work may run here.
  std::uint32_t holds = 0;
  State state = State::free;
  std::vector<std::shared_ptr<Stream>> uses;  // Streams other than the arena's.
  Block* before = nullptr;
  Block* after = nullptr;
  FreeBlocks::node_type node;  // Kept while it is not listed, so that freeing allocates nothing.

  [[nodiscard]] bool fills_segment() const noexcept {
    return before == nullptr && after == nullptr;
  }
  [[nodiscard]] void* pointer() const noexcept {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
};

// Recycled and never destroyed, so that a lookup can follow a stale pointer and then check it.
struct Segment {
  std::atomic<std::uintptr_t> base{0};
  std::atomic<std::size_t> size{0};
  std::atomic<Arena*> arena{nullptr};
  std::uint64_t serial = 0;
  SizeClass size_class = SizeClass::small;
  Moment last_freed_at = 0;
  std::map<std::uintptr_t, Block, std::greater<>> blocks;  // lower_bound finds an address's block.
  std::unique_ptr<HostPages> pages;                        // Of pinned memory.
  Segment* next_spare = nullptr;

  [[nodiscard]] bool contains(std::uintptr_t address) const noexcept {
    return address - base.load(std::memory_order_relaxed) < size.load(std::memory_order_relaxed);
  }
};

}  // namespace plugpu::core
