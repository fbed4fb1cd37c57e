#pragma once

#include <array>
#include <mutex>

#include "memory/arena.hpp"

// From any address to its block, over all devices.
namespace plugpu::core {

// A listed segment for that range, with no blocks and no arena yet. Throws if the range overlaps
// one.
Segment& list_segment(void* base, std::size_t size);

// The segment has left its arena.
void unlist_segment(Segment& segment) noexcept;

// A block, with the lock of its arena. Empty for an address that is not ours.
struct LockedBlock {
  std::unique_lock<Lock> guard;
  Arena* arena = nullptr;
  Block* block = nullptr;

  explicit operator bool() const noexcept { return block != nullptr; }
};

// Remembers the segment that was last found in each 2 MiB of addresses, which spares nearly every
// lookup the shared lock. Usual segments are no smaller, so two can meet in one such stretch.
class SegmentHints {
 public:
  static Segment* find(std::uintptr_t address) noexcept {
    for (const std::atomic<Segment*>& hint : hints_of(address)) {
      Segment* segment = hint.load(std::memory_order_acquire);
      if (segment != nullptr && segment->contains(address)) {
        return segment;
      }
    }
    return nullptr;
  }

  static void remember(std::uintptr_t address, Segment& segment) noexcept {
    const bool covers_start = segment.contains(address >> stretch_bits << stretch_bits);
    Hints& hints = hints_of(address);
    (covers_start ? hints.front() : hints.back()).store(&segment, std::memory_order_release);
  }

 private:
  using Hints = std::array<std::atomic<Segment*>, 2>;
  static constexpr unsigned stretch_bits = 21;
  static constexpr std::size_t stretches = 1 << 17;

  static Hints& hints_of(std::uintptr_t address) noexcept {
    return hints_[(address >> stretch_bits) % stretches];
  }

  static inline constinit std::array<Hints, stretches> hints_{};
};

// Empty if the segment has moved on or gone since it was found.
inline LockedBlock try_lock_block(Segment& segment, std::uintptr_t address) noexcept {
  Arena* arena = segment.arena.load(std::memory_order_acquire);
  if (arena == nullptr) [[unlikely]] {
    return {};
  }
  std::unique_lock guard(arena->lock);
  if (segment.arena.load(std::memory_order_relaxed) != arena || !segment.contains(address))
      [[unlikely]] {
    return {};
  }
  return {std::move(guard), arena, &segment.blocks.lower_bound(address)->second};
}

LockedBlock locate_without_hint(std::uintptr_t address);

// The block that holds `pointer`, in whatever state.
inline LockedBlock locate(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (Segment* segment = SegmentHints::find(address)) [[likely]] {
    if (LockedBlock found = try_lock_block(*segment, address)) [[likely]] {
      return found;
    }
  }
  return locate_without_hint(address);
}

// For a block that cannot go away: one that is live, held or waiting.
LockedBlock lock_block(Block& block) noexcept;

}  // namespace plugpu::core
