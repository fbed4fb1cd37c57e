#include "memory/pinned_ranges.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "diagnostics/attempt.hpp"
#include "memory/segment_map.hpp"
#include "platform/protection.hpp"
#include "runtime/capture.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/deferred_release.hpp"
#include "runtime/host_pages.hpp"

namespace plugpu::core {

struct ByteRange {
  std::uintptr_t start;
  std::uintptr_t end;

  auto operator<=>(const ByteRange&) const = default;
};

struct PinnedExtent {
  PinnedExtent(ByteRange its_bytes, Protection its_protection)
      : bytes(its_bytes),
        protection(its_protection),
        pages({std::bit_cast<std::byte*>(bytes.start), bytes.end - bytes.start}, protection) {}

  const ByteRange bytes;
  const Protection protection;
  HostPages pages;
  InFlightCount accesses;

  // Under the lock of the index.
  std::multiset<ByteRange> ranges;  // That overlap it.
  StreamSet users;
  bool is_stale = false;
  bool is_gone = false;
  std::optional<std::uint32_t> being_unpinned_in;  // A fork generation.
};

namespace {

using Extents = std::vector<std::shared_ptr<PinnedExtent>>;

struct PinnedIndex {
  [[nodiscard]] Extents under(ByteRange bytes) const {
    Extents found;
    for (auto entry = by_end.upper_bound(bytes.start);
         entry != by_end.end() && entry->second->bytes.start < bytes.end; ++entry) {
      found.push_back(entry->second);
    }
    return found;
  }

  std::shared_ptr<PinnedExtent> add(ByteRange bytes, Protection protection) {
    return by_end[bytes.end] = std::make_shared<PinnedExtent>(bytes, protection);
  }

  Lock lock{Lock::Rank::arena};  // A Stream may be destroyed under it.
  std::map<std::uintptr_t, std::shared_ptr<PinnedExtent>> by_end;
  std::multiset<ByteRange> ranges;
  Extents stale;
};

ByteRange byte_range(const void* memory, std::size_t size) noexcept {
  const auto start = std::bit_cast<std::uintptr_t>(memory);
  return {start, start + size};
}

// The parts of an extent that its ranges cover.
std::vector<ByteRange> covered_parts(const PinnedExtent& extent) {
  std::vector<ByteRange> parts;
  for (const ByteRange& range : extent.ranges) {
    const ByteRange part{std::max(range.start, extent.bytes.start),
                         std::min(range.end, extent.bytes.end)};
    if (parts.empty() || parts.back().end < part.start) {
      parts.push_back(part);
    } else {
      parts.back().end = std::max(parts.back().end, part.end);
    }
  }
  return parts;
}

// This and those below that give a device give one whose capture is in the way, or else null.
Device* wait_for_streams(const Streams& streams) {
  for (Fence& fence : fences_on(streams)) {
    fence.try_wait();
    if (!fence.is_done()) {
      return &fence.device();
    }
  }
  return nullptr;
}

Device* wait_for_users_of(PinnedExtent& extent) {
  std::unique_lock guard(immortal<PinnedIndex>().lock);
  const Streams users = extent.users.all();
  guard.unlock();
  return wait_for_streams(users);
}

// Needs the lock. Gives the extents that take its place.
Extents replace_stale(PinnedIndex& index, const std::shared_ptr<PinnedExtent>& extent) {
  Extents successors;
  index.by_end.erase(extent->bytes.end);
  std::erase(index.stale, extent);
  extent->is_gone = true;
  for (const ByteRange& part : covered_parts(*extent)) {
    PinnedExtent& successor = *successors.emplace_back(index.add(part, extent->protection));
    successor.users = extent->users;  // A graph tells of each stream only once.
    std::ranges::copy_if(
        extent->ranges, std::inserter(successor.ranges, successor.ranges.end()),
        [&](ByteRange range) { return range.start < part.end && part.start < range.end; });
  }
  return successors;
}

Device* retire(const std::shared_ptr<PinnedExtent>& extent) {
  auto& index = immortal<PinnedIndex>();
  for (Backoff backoff;; backoff.pause()) {
    const std::lock_guard guard(index.lock);
    if (extent->is_gone) {
      return nullptr;
    }
    if (std::exchange(extent->being_unpinned_in, fork_generation()) != fork_generation()) {
      break;
    }
  }
  extent->accesses.wait_until_zero();
  std::vector<Device*> pinners;
  Device* captured = nullptr;
  try {
    pinners = extent->pages.pinners();
    captured = wait_for_users_of(*extent);
  } catch (...) {
    const std::lock_guard guard(index.lock);
    extent->being_unpinned_in.reset();
    throw;
  }
  captured = captured != nullptr ? captured : extent->pages.unpin();

  std::unique_lock guard(index.lock);
  extent->being_unpinned_in.reset();
  if (captured != nullptr) {
    return captured;
  }
  const Extents successors = replace_stale(index, extent);
  std::list<InFlightCount::Entry> entries;
  for (const auto& successor : successors) {
    entries.emplace_back(successor->accesses);
  }
  guard.unlock();
  for (const auto& successor : successors) {
    for (Device* device : pinners) {
      if (is_running(*device)) {
        successor->pages.try_pin_for(*device);
      }
    }
  }
  return nullptr;
}

[[noreturn]] void refuse_for_capture(const Device& device) {
  fail(
      PLUGPU_INVALID_STATE,
      "memory that was pinned stays locked, since a stream of {} is being captured. Keep it mapped "
      "until the capture has ended and the device has been synchronized.",
      device.id.c_str());
}

// The extents under `bytes`, none of them stale. Takes the lock, and leaves it held.
Extents lock_extents(std::unique_lock<Lock>& guard, ByteRange bytes) {
  for (;;) {
    guard.lock();
    Extents extents = immortal<PinnedIndex>().under(bytes);
    const auto stale = std::ranges::find_if(extents, [](const auto& one) { return one->is_stale; });
    if (stale == extents.end()) {
      return extents;
    }
    guard.unlock();
    if (const Device* captured = retire(*stale)) {
      refuse_for_capture(*captured);
    }
  }
}

void note_user(ByteRange bytes, Stream& stream) {
  auto& index = immortal<PinnedIndex>();
  Streams unsure;
  {
    const std::lock_guard guard(index.lock);
    for (const auto& extent : index.under(bytes)) {
      extent->users.add(stream, unsure);
    }
  }
  refresh_all(unsure);
}

struct CapturedPinnedBytes final : GraphResource {
  explicit CapturedPinnedBytes(ByteRange its_bytes) : bytes(its_bytes) {}
  void launched_on(Stream& stream) override { note_user(bytes, stream); }

  ByteRange bytes;
};

// Nothing if the memory is not a pinned buffer.
std::optional<Streams> users_of_pinned_buffer(const void* memory) {
  const LockedBlock locked = locate(memory);
  return locked && locked.block->segment->pages != nullptr
             ? std::optional(locked.block->users.all())
             : std::nullopt;
}

void add_range(ByteRange range) {
  const std::vector<ProtectionRun> runs = protection_of(range.start, range.end);
  if (runs.empty()) {
    fail(PLUGPU_INVALID_ARGUMENT, "cannot pin {} at {:#x}: not all of it is mapped and readable",
         size_text(range.end - range.start), range.start);
  }
  auto& index = immortal<PinnedIndex>();
  std::unique_lock guard(index.lock, std::defer_lock);
  std::uintptr_t at = range.start;
  const auto fill_up_to = [&](std::uintptr_t end) {
    for (const ProtectionRun& run : runs) {
      if (const std::uintptr_t stop = std::min(run.end, end); at < stop) {
        index.add({std::exchange(at, stop), stop}, run.protection)->ranges.insert(range);
      }
    }
  };
  for (const auto& extent : lock_extents(guard, range)) {
    fill_up_to(extent->bytes.start);
    extent->ranges.insert(range);
    at = extent->bytes.end;
  }
  fill_up_to(range.end);
  index.ranges.insert(range);
}

// Gives the extents that it has left stale, and the streams that used the others.
Extents remove_range(ByteRange range, Streams& users) {
  auto& index = immortal<PinnedIndex>();
  const std::lock_guard guard(index.lock);
  const auto found = index.ranges.find(range);
  if (found == index.ranges.end()) {
    fail(PLUGPU_INVALID_HANDLE, "cannot unpin {} bytes at {:#x}: no pin has that address and size",
         range.end - range.start, range.start);
  }
  index.ranges.erase(found);
  Extents stale;
  for (const auto& extent : index.under(range)) {
    if (const auto own = extent->ranges.find(range); own != extent->ranges.end()) {
      extent->ranges.erase(own);
    }
    if (!extent->is_stale && covered_parts(*extent) != std::vector{extent->bytes}) {
      extent->is_stale = true;
      index.stale.push_back(extent);
    }
    if (extent->is_stale) {
      stale.push_back(extent);
    } else {
      users.insert(users.end(), extent->users.all().begin(), extent->users.all().end());
    }
  }
  return stale;
}

}  // namespace

void pin_range(Device& device, const void* memory, std::size_t size) {
  const ByteRange range = byte_range(memory, size);
  if (users_of_pinned_buffer(memory)) {
    auto& index = immortal<PinnedIndex>();
    const std::lock_guard guard(index.lock);
    index.ranges.insert(range);
    return;
  }
  add_range(range);
  try {
    PinnedAccess(memory, size).pin_for(device);
  } catch (...) {
    attempt(PLUGPU_LOG_WARNING, "undoing a pin", [&] { unpin_range(memory, size); });
    throw;
  }
}

void unpin_range(const void* memory, std::size_t size) {
  // Bounded, since the thread that captures may be waiting for this one.
  constexpr std::chrono::seconds patience{10};
  Streams users = users_of_pinned_buffer(memory).value_or(Streams());
  const Extents stale = remove_range(byte_range(memory, size), users);
  Device* captured = nullptr;
  wait_for(patience, [&] {
    captured = wait_for_streams(users);
    for (const auto& extent : stale) {
      Device* in_the_way = retire(extent);
      captured = captured != nullptr ? captured : in_the_way;
    }
    return captured == nullptr || is_capturing_here() ||
           Stream::Visit(current_stream(*captured)).look() == Stream::Visit::Found::captured;
  });
  if (captured != nullptr) {
    release_after(
        {}, {.where = Release::outside_captures, .device = captured, .run = finish_unpinning});
    refuse_for_capture(*captured);
  }
}

void finish_unpinning() noexcept {
  PinnedIndex* index = immortal_slot<PinnedIndex>.load(std::memory_order_acquire);
  if (index == nullptr) {
    return;
  }
  attempt(PLUGPU_LOG_WARNING, "unpinning host memory", [&] {
    std::unique_lock guard(index->lock);
    Extents stale = index->stale;
    // Another thread is at those, and may be waiting for a stream.
    std::erase_if(stale,
                  [](const auto& one) { return one->being_unpinned_in == fork_generation(); });
    guard.unlock();
    std::ranges::for_each(stale, retire);
  });
}

PinnedAccess::Held::Held(std::shared_ptr<PinnedExtent> its_extent) noexcept
    : extent(std::move(its_extent)), entry(extent->accesses) {}

PinnedAccess::PinnedAccess(const void* memory, std::size_t size)
    : start_(std::bit_cast<std::uintptr_t>(memory)), end_(start_ + size) {
  PinnedIndex* index = immortal_slot<PinnedIndex>.load(std::memory_order_acquire);
  if (index == nullptr) [[likely]] {
    return;
  }
  std::unique_lock guard(index->lock, std::defer_lock);
  for (const auto& extent : lock_extents(guard, {start_, end_})) {
    held_.emplace_back(extent);
    covered_ += std::min(end_, extent->bytes.end) - std::max(start_, extent->bytes.start);
  }
}

bool PinnedAccess::has_read_only_part() const noexcept {
  return std::ranges::any_of(
      held_, [](const Held& held) { return !is_writable(held.extent->protection); });
}

std::vector<std::size_t> PinnedAccess::piece_sizes() const {
  std::vector<std::size_t> sizes;
  std::uintptr_t at = start_;
  const auto cut_at = [&](std::uintptr_t edge) {
    if (at < edge && edge <= end_) {
      sizes.push_back(edge - std::exchange(at, edge));
    }
  };
  for (const Held& held : held_) {
    cut_at(held.extent->bytes.start);
    cut_at(held.extent->bytes.end);
  }
  cut_at(end_);
  return sizes;
}

void PinnedAccess::pin_for(Device& device) const {
  for (const Held& held : held_) {
    held.extent->pages.pin_for(device);
  }
}

bool PinnedAccess::use_on(const Target& target) const {
  const ByteRange bytes{start_, end_};
  if (target.capture == Capture::none) {
    note_user(bytes, target.stream);
  } else if (target.capture == Capture::ours) {
    const auto resource = std::make_shared<CapturedPinnedBytes>(bytes);
    keep_for_graph(target.stream, resource.get(), resource);
  }
  return std::ranges::all_of(held_, [&](const Held& held) {
    return held.extent->pages.try_pin_for(target.stream.device);
  });
}

}  // namespace plugpu::core
