#include "memory/pool.hpp"

#include "backend/dispatch.hpp"
#include "base/sized.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/settings.hpp"

namespace plugpu::core {
namespace {

bool empty_device_cache(const Device& device) noexcept {
  static constinit thread_local bool is_emptying = false;
  const DeviceState* state = device.state.load();
  DevicePools* pools = state != nullptr ? state->pools.load() : nullptr;
  if (pools == nullptr || Stream::Visit::any_here() || std::exchange(is_emptying, true)) {
    return false;
  }
  bool emptied = false;
  attempt(PLUGPU_LOG_INFO, "making room for the driver",
          [&] { emptied = pools->device.make_room_for_driver(); });
  is_emptying = false;
  return emptied;
}

void offer_memory_of(Stream& closed) {
  if (Arena* arena = closed.arena.load()) {
    arena->pool.note_closed(closed);
  }
}

}  // namespace

Pool::Pool(Device& its_device, std::unique_ptr<MemorySource> source)
    : device(its_device),
      caching(caching_enabled()),
      rules_(source->rules()),
      source_(std::move(source)),
      arenas_{&common_} {
  start_history();
  empty_cache_of = empty_device_cache;
  on_stream_closed = offer_memory_of;
}

Arena& Pool::arena_for(Stream& stream) {
  for (Arena* made = nullptr;; made = new Arena(*this, queues_)) {
    const std::lock_guard guard(lock_);
    if (made != nullptr) {
      arenas_.push_back(made);
    }
    if (Arena* own = stream.arena.load()) {
      return *own;
    }
    if (arenas_in_use_ < arenas_.size()) {
      Arena& arena = *arenas_[arenas_in_use_];
      const std::lock_guard arena_guard(arena.lock);
      arena.place_in_pool = arenas_in_use_++;
      arena.stream = stream.shared_from_this();
      stream.arena = &arena;
      return arena;
    }
  }
}

void Pool::note_closed(Stream& stream) {
  const std::lock_guard guard(lock_);
  if (Arena* arena = stream.arena.load()) {
    const std::lock_guard arena_guard(arena->lock);
    arena->offer(SizeClass::small);
    arena->offer(SizeClass::large);
    recycle_if_deserted(*arena);
  }
}

// Needs the locks of the pool and of the arena.
void Pool::recycle_if_deserted(Arena& arena) noexcept {
  if (arena.stream == nullptr || !arena.is_empty() || !arena.stream->is_closed() ||
      arena.capture != nullptr) {
    return;
  }
  // A thread that adopts the stream again either is seen here, or finds no arena.
  arena.stream->arena = nullptr;
  if (!arena.stream->is_closed()) {
    arena.stream->arena = &arena;
    return;
  }
  arena.stream.reset();
  live_bytes_of_recycled_ += std::exchange(arena.live_bytes, 0);
  live_blocks_of_recycled_ += std::exchange(arena.live_blocks, 0);
  Arena*& last = arenas_[--arenas_in_use_];
  last->place_in_pool = arena.place_in_pool;
  std::swap(last, arenas_[arena.place_in_pool]);
}

// Needs the pool's lock. Gives what it got.
std::uint64_t Pool::take_credit(std::uint64_t most) noexcept {
  ArenaQueue& queue = queues_.with_credit;
  std::uint64_t taken = 0;
  for (std::size_t left = queue.size(); left > 0 && taken < most; --left) {
    Arena& arena = *queue.pop();
    const std::lock_guard arena_guard(arena.lock);
    const std::uint64_t part = std::min(most - taken, arena.credit);
    arena.credit -= part;
    taken += part;
    arena.credit_link = {};
    if (arena.credit != 0) {
      queue.push(arena, arena.credit_link);
    }
  }
  return taken;
}

void Pool::cover(std::uint64_t bytes) noexcept {
  const std::lock_guard guard(lock_);
  peak_live_ += bytes - take_credit(bytes);
}

plugpu_memory_stats Pool::stats() {
  auto stats = make_record<plugpu_memory_stats>();
  const std::lock_guard guard(lock_);
  const std::span in_use(arenas_.data(), arenas_in_use_);
  stats.live_bytes = live_bytes_of_recycled_;
  stats.live_allocations = live_blocks_of_recycled_;
  // All at once, or a block that is freed in another arena meanwhile would be miscounted.
  for (Arena* arena : in_use) {
    arena->lock.lock();
  }
  for (Arena* arena : in_use) {
    stats.live_bytes += arena->live_bytes;
    stats.live_allocations += arena->live_blocks;
    arena->lock.unlock();
  }
  stats.peak_live_bytes = std::max(peak_live_, stats.live_bytes);  // A cover() may be on its way.
  stats.reserved_bytes = reserved_;
  stats.peak_reserved_bytes = peak_reserved_;
  stats.vendor_allocations = vendor_allocations_;
  stats.limit_bytes = limit_;
  return stats;
}

std::uint64_t Pool::free_at_most(const plugpu_memory_info& room) {
  const std::lock_guard guard(lock_);
  return room.free != PLUGPU_UNKNOWN_SIZE ? room.free
                                          : room.total - std::min(room.total, reserved_);
}

void Pool::reset_peaks() {
  const std::lock_guard guard(lock_);
  peak_live_ -= take_credit(UINT64_MAX);
  peak_reserved_ = reserved_;
}

void Pool::set_limit(std::size_t limit) {
  std::unique_lock guard(lock_);
  limit_ = limit;
  const bool is_over = reserved_ > limit;
  guard.unlock();
  if (is_over) {
    wait_for_users();
    release_idle();
  }
}

}  // namespace plugpu::core
