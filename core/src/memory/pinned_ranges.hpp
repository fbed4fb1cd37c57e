#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "runtime/in_flight_count.hpp"
#include "runtime/target.hpp"

// Note [Pinned ranges]
// The program's own pinned ranges may overlap, and what a driver pins may not. So drivers are given
// extents: the parts of each new range that none covers yet. A driver refuses a copy that runs
// across the edge of an extent, so copies are cut there.
//
// An extent must never outlast a part of its memory, or the driver would use the old pages for
// whatever is mapped there next. When an unpin leaves a part that no range covers, the extent is
// stale: it is unpinned whole, and what other ranges still cover is pinned anew.
namespace plugpu::core {

struct PinnedExtent;

// As plugpu_memory_pin and plugpu_memory_unpin, for host memory and a size that is not 0.
void pin_range(Device& device, const void* memory, std::size_t size);
void unpin_range(const void* memory, std::size_t size);

// Tries again the unpins that a capture was in the way of.
void finish_unpinning() noexcept;

// The extents under some host memory, which stay pinned while this lives. Hold no Lock.
class PinnedAccess {
 public:
  PinnedAccess(const void* memory, std::size_t size);
  PinnedAccess(const PinnedAccess&) = delete;
  PinnedAccess& operator=(const PinnedAccess&) = delete;

  [[nodiscard]] bool covers_none() const noexcept { return held_.empty(); }
  [[nodiscard]] bool covers_all() const noexcept { return covered_ == end_ - start_; }
  [[nodiscard]] bool has_read_only_part() const noexcept;

  // The sizes of the parts between the edges of the extents, in order.
  [[nodiscard]] std::vector<std::size_t> piece_sizes() const;

  // Throws what the driver says.
  void pin_for(Device& device) const;

  // Notes the target as a user. False if its backend cannot pin all of the extents.
  bool use_on(const Target& target) const;  // NOLINT(*-use-nodiscard)

 private:
  struct Held {
    explicit Held(std::shared_ptr<PinnedExtent> its_extent) noexcept;

    std::shared_ptr<PinnedExtent> extent;
    InFlightCount::Entry entry;
  };

  std::uintptr_t start_;
  std::uintptr_t end_;
  std::size_t covered_ = 0;
  std::list<Held> held_;
};

}  // namespace plugpu::core
