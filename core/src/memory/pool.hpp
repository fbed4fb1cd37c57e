#pragma once

#include <plugpu/c/memory.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/failure.hpp"
#include "memory/arena.hpp"
#include "memory/listing.hpp"
#include "memory/source.hpp"
#include "runtime/fence.hpp"

// Note [Peak of live bytes]
// One shared counter of live bytes would make every thread fight for its cache line. So the room
// between the live bytes and their peak is handed out as credit: a free earns its arena credit, and
// an allocation spends it. Only an allocation that its arena cannot cover comes to the pool, which
// takes credit from other arenas, and raises the peak by what is still missing. The peak stays
// exact.
namespace plugpu::core {

// All the memory of one kind that a device has, in an arena for each stream.
class Pool {
 public:
  Pool(Device& its_device, std::unique_ptr<MemorySource> source);

  Arena& arena_for(Stream& stream);

  // For memory that belongs to no stream.
  Arena& common_arena() noexcept { return common_; }

  // For an arena whose stream has lost its last handle: lets other streams have what is left.
  void note_closed(Stream& stream);

  Block& allocate(Arena& arena, std::size_t size) {
    return account(find(arena, request_for(size)));
  }

  // The steps of that.
  Grant find(Arena& arena, const Request& request) {
    Grant grant;
    if (caching) [[likely]] {
      grant = take(arena, request);
    }
    if (grant.block == nullptr) [[unlikely]] {
      grant = grow(arena, request);
    }
    return grant;
  }
  Grant try_find(Arena& arena, const Request& request);  // No block if it would have to make room.
  [[nodiscard]] Request request_for(std::size_t size) const noexcept {
    // Without the cache a sanitizer should see the true end. A size too large to round fails later.
    return {size, caching ? std::max(size, round_up(size, rules_.alignment)) : size,
            size <= largest_small_block ? SizeClass::small : SizeClass::large};
  }
  Block& account(const Grant& grant) noexcept {
    if (grant.uncovered != 0) [[unlikely]] {
      cover(grant.uncovered);
    }
    return *grant.block;
  }

  // Takes back a waiting block once the fences are done. It is stamped if the pool is caching.
  void put_after(Block& block, std::vector<Fence> fences);

  // Gives every idle segment and page back to its source, as far as captures allow.
  void release_idle();

  // Waits for the work that stands in the way of that, as far as captures allow, and for the
  // frees that only waited for that work.
  void wait_for_users();

  // Much the same as both, from inside any call of the plugin: it runs none of the program's code.
  // Says whether it has given anything back.
  bool make_room_for_driver();

  // Forgets how much idle memory the program has seemed to need.
  void forget_workload();

  plugpu_memory_stats stats();
  PoolListing list();

  // What the source has free, or where it cannot tell, the most that it can have.
  std::uint64_t free_at_most(const plugpu_memory_info& room);

  void reset_peaks();
  void set_limit(std::size_t limit);

  Device& device;
  const bool caching;

 private:
  // How short memory is: whose gaps a request may take, and in how large a segment.
  enum class Need { usual, urgent, desperate };

  // What release_if_bloated() has learned, in bytes.
  struct Bloat {
    std::uint64_t needed = 0;
    std::uint64_t next_look = 0;
    std::uint64_t peak_live = 0;  // When it last gave memory back.
  };

  using Refusal = std::optional<Failure>;

  static Grant take(Arena& arena, const Request& request) {
    const std::lock_guard guard(arena.lock);
    return arena.take(request);
  }

  // pool.cpp: arenas and accounts.
  void cover(std::uint64_t bytes) noexcept;
  std::uint64_t take_credit(std::uint64_t most) noexcept;
  void recycle_if_deserted(Arena& arena) noexcept;

  // pool_reuse.cpp: what other arenas have.
  Grant reuse(Arena& arena, const Request& request, Need need);
  Grant take_from_others(Arena& arena, const Request& request, Need need, Streams& unsure);
  Grant take_from_other(Arena& arena, Arena& other, const Request& request, Need need,
                        Streams& unsure);

  // pool_growth.cpp: what the source has. No block, and the reason in `refusal`, if it has too
  // little.
  Grant grow(Arena& arena, const Request& request);
  Grant grow_freely(Arena& arena, const Request& request, Refusal& refusal);
  Grant add_memory(Arena& arena, const Request& request, Refusal& refusal);
  Grant add_segment(Arena& arena, const Request& request, std::size_t size, Refusal& refusal);
  std::optional<Grant> add_pages(PageSource& source, Arena& arena, const Request& request,
                                 Refusal& refusal);
  bool obtain_within_limit(std::size_t size, Refusal& refusal, const std::function<void()>& obtain);

  // pool_shortage.cpp: when that is not enough.
  void let_shortages_pass() const noexcept;
  Grant make_room(Arena& arena, const Request& request, Refusal& refusal);
  Grant try_in_rounds(Arena& arena, const Request& request, Refusal& refusal);
  Grant try_everything(Arena& arena, const Request& request, Refusal& refusal);
  bool could_fit(const Request& request);
  std::uint64_t changes();
  std::size_t free_bytes_in_cache(Arena::Free which);
  [[noreturn]] void report_out_of_memory(Arena& arena, const Request& request,
                                         const Failure& refusal);

  // pool_release.cpp: what goes back. The first gives the `least_request` of the new segment.
  std::size_t release_outgrown(Arena& arena, const Request& request, std::size_t segment_size);
  void release_if_bloated(const Request& request);
  Streams streams();
  void wait_for_streams();
  void count_given_back(std::size_t size) noexcept;
  void discard(Segment& segment) noexcept;
  void unmap(Block& pages) noexcept;
  void make_hole(Block& pages) noexcept;

  const AllocationRules rules_;
  std::unique_ptr<MemorySource> source_;
  Lock lock_{Lock::Rank::pool};
  ArenaQueues queues_;
  Arena common_{*this, queues_};
  std::vector<Arena*> arenas_;  // The first `arenas_in_use_` have a stream, or are the common one.
  std::size_t arenas_in_use_ = 1;
  InFlightCount discarding_;  // Threads that have taken segments away, to give them back.
  InFlightCount shortages_;   // Threads in try_in_rounds().
  std::uint64_t live_bytes_of_recycled_ = 0;
  std::uint64_t live_blocks_of_recycled_ = 0;
  std::uint64_t peak_live_ = 0;
  std::uint64_t reserved_ = 0;
  std::uint64_t promised_ = 0;  // To calls of the plugin that are under way.
  std::uint64_t peak_reserved_ = 0;
  std::uint64_t vendor_allocations_ = 0;
  Bloat bloat_;
  std::uint64_t limit_ = SIZE_MAX;
};

struct DevicePools {
  explicit DevicePools(Device& owner)
      : device(owner, device_memory(owner)), pinned(owner, pinned_memory(owner)) {}

  Pool device;
  Pool pinned;
};

inline DevicePools& pools_of(Device& device) {
  return made_once(state_of(device).pools, device);
}

}  // namespace plugpu::core
