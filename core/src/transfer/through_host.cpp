#include "transfer/through_host.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <vector>

#include "diagnostics/attempt.hpp"
#include "memory/allocator.hpp"
#include "memory/pool.hpp"
#include "platform/fork.hpp"
#include "runtime/counter.hpp"
#include "runtime/deferred_release.hpp"
#include "runtime/per_device.hpp"
#include "runtime/stream_bound_pool.hpp"
#include "transfer/staged_copy.hpp"

// A copy goes in pieces through a ring of pinned slots, so that both links are busy at once. The
// source's stream counts the pieces that it has put in, and the destination's those that it has
// taken out. See Note [Waiting across backends].
//
// The source ends each copy by waiting until the ring is empty. So its next copy takes the same
// ring, however many are queued, and no two source streams share one.
namespace plugpu::core {
namespace {

constexpr std::size_t ring_slots = 4;

// A short copy still needs several pieces for its two halves to overlap.
Pieces ring_pieces(const Region& region) noexcept {
  constexpr std::size_t smallest = std::size_t{1} << 20;
  constexpr std::size_t largest = std::size_t{4} << 20;
  constexpr std::size_t wanted_pieces = 8;
  return {region,
          std::clamp(region.size() / wanted_pieces / smallest * smallest, smallest, largest)};
}

struct StagingRing {
  Allocation memory;
  std::size_t size = 0;
  Device* device = nullptr;  // Whose pinned memory it is.
};

// One stream's end of a copy.
struct CopyEnd {
  explicit CopyEnd(Device& device) : counter(device) {}

  Counter counter;
  std::weak_ptr<StagingRing> ring;  // That it last filled, while a copy is in it.
};

using CopyEnds = StreamBoundPool<CopyEnd>;

[[gnu::constructor]] void forget_copy_ends_after_fork() {
  on_fork_child(PerDevice<CopyEnds>::forget);
}

class EndInUse {
 public:
  explicit EndInUse(Stream& its_stream)
      : stream(its_stream),
        pool_(PerDevice<CopyEnds>::of(stream.device)),
        end_(pool_.take({stream.id}, [](const CopyEnd& end) {
          return end.counter.has_arrived() && end.ring.expired();
        })) {
    if (end_ == nullptr) {
      end_ = new CopyEnd(stream.device);
    }
  }
  ~EndInUse() {
    attempt(PLUGPU_LOG_WARNING, "keeping a counter", [&] { pool_.put(*end_, {stream.id}); });
  }
  EndInUse(const EndInUse&) = delete;
  EndInUse& operator=(const EndInUse&) = delete;

  CopyEnd* operator->() const noexcept { return end_; }

  Stream& stream;

 private:
  CopyEnds& pool_;
  CopyEnd* end_;
};

// Memory from a plugin is the only kind that is fast for it, so that goes first, and the other
// backend pins it if it can.
std::vector<Device*> ring_givers(Device& to, Device& from) {
  std::vector<Device*> givers{&to, &from};
  if (to.backend->has(PLUGPU_PLUGIN_HOST_MEMORY) ||
      (to.backend->ext.host_memory.allocate == nullptr &&
       from.backend->ext.host_memory.allocate != nullptr)) {
    std::swap(givers.front(), givers.back());
  }
  if (givers.front()->backend->ext.host_memory.allocate == nullptr) {
    givers.pop_back();
  }
  return givers;
}

// Null if no memory can be had that is pinned for both.
std::shared_ptr<StagingRing> ring_for(const EndInUse& from, Device& to, std::size_t needed) {
  const auto will_do = [&](const std::shared_ptr<StagingRing>& ring) {
    return ring != nullptr && ring->memory != nullptr && ring->size >= needed &&
           pin_for(ring->memory.get(), from.stream.device) && pin_for(ring->memory.get(), to);
  };
  if (std::shared_ptr<StagingRing> ring = from->ring.lock(); will_do(ring)) {
    return ring;
  }
  for (Device* giver : ring_givers(to, from.stream.device)) {
    auto ring = std::make_shared<StagingRing>();
    ring->size = std::bit_ceil(needed);
    ring->device = giver;
    ring->memory.reset(try_allocate_pinned(*giver, ring->size));
    if (will_do(ring)) {
      from->ring = ring;
      return ring;
    }
  }
  return nullptr;
}

Outcome queue_pieces(const EndInUse& to, const Region& destination, const EndInUse& from,
                     const Region& source, Place ring) {
  const Pieces pieces = ring_pieces(source);
  std::array<std::uint64_t, ring_slots> emptied_at{};
  std::uint64_t last_emptied_at = 0;
  for (std::size_t index = 0; index < pieces.count(); ++index) {
    const std::size_t slot = index % ring_slots;
    const Region piece = source.part(pieces[index]);
    const Region in_ring = piece.packed_at(ring + slot * pieces.slot_size());
    if (emptied_at.at(slot) != 0) {
      to->counter.queue_wait(from.stream, emptied_at.at(slot));
    }
    queue_copy(from.stream, in_ring, piece);
    from->counter.queue_wait(to.stream, from->counter.queue_store(from.stream));
    queue_copy(to.stream, destination.part(pieces[index]), in_ring);
    last_emptied_at = emptied_at.at(slot) = to->counter.queue_store(to.stream);
  }
  to->counter.queue_wait(from.stream, last_emptied_at);
  return from->counter.outcome();
}

std::optional<Outcome> copy_through_ring(Stream& to_stream, const Region& destination,
                                         Stream& from_stream, const Region& source) {
  const EndInUse from(from_stream);
  const EndInUse to(to_stream);
  const std::shared_ptr<StagingRing> ring =
      ring_for(from, to_stream.device, ring_pieces(source).room_for(ring_slots));
  if (ring == nullptr) {
    return std::nullopt;
  }

  const auto keep_ring_until = [&](std::vector<Fence> fences) {
    release_after(std::move(fences), {.pool = &pools_of(*ring->device).pinned, .run = [ring] {}});
  };
  try {
    Outcome outcome = queue_pieces(to, destination, from, source, {nullptr, ring->memory.get()});
    keep_ring_until({from->counter.fence(from_stream), to->counter.fence(to_stream)});
    return outcome;
  } catch (...) {
    from->ring.reset();  // The source has not waited for it to be empty.
    keep_ring_until({Fence(from_stream), Fence(to_stream)});
    throw;
  }
}

void copy_in_turns(Stream& to, const Region& destination, Stream& from, const Region& source) {
  constexpr std::size_t turn_size = std::size_t{16} << 20;
  const Pieces turns(source, turn_size);
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(turns.slot_size());
  to.wait();  // Later work on `from` must follow earlier work on `to` as well.
  for (std::size_t index = 0; index < turns.count(); ++index) {
    const Region piece = source.part(turns[index]);
    const Region on_host = piece.packed_at({nullptr, buffer.get()});
    copy_pageable(from, on_host, piece);
    copy_pageable(to, destination.part(turns[index]), on_host);
  }
  to.wait();
}

}  // namespace

Outcome copy_through_host(Stream& to, const Region& destination, Stream& from,
                          const Region& source) {
  const auto prepare = [](Device& one) {
    return prepare_counter_waits(one) && prepare_counter_stores(one);
  };
  if (prepare(to.device) && prepare(from.device)) {
    if (const auto outcome = copy_through_ring(to, destination, from, source)) {
      release_some();  // The rings of earlier copies.
      return *outcome;
    }
  }
  copy_in_turns(to, destination, from, source);
  return {};
}

}  // namespace plugpu::core
