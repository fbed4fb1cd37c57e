#pragma once

#include <memory>
#include <vector>

#include "ops/reduction_ring.hpp"
#include "runtime/counter.hpp"
#include "runtime/stream_bound_pool.hpp"

namespace plugpu::core {

struct PartyState;

// One stream's part in one reduction, which hands pieces to the others through host memory.
// See Note [Waiting across backends]. Where a plugin has no counters, the caller does the waiting.
class CollectiveParty {
 public:
  explicit CollectiveParty(Stream& its_stream) noexcept : stream(its_stream) {}
  ~CollectiveParty();
  CollectiveParty(const CollectiveParty&) = delete;
  CollectiveParty& operator=(const CollectiveParty&) = delete;

  // Needed by all below. It may load kernels, so call it before any wait is queued.
  void prepare();

  // Stands for the work queued so far.
  [[nodiscard]] std::uint64_t mark();

  // Makes later work follow what a mark of `other` stands for.
  void follow(CollectiveParty& other, std::uint64_t mark);

  // Of all that it has marked. Success if it was never prepared.
  [[nodiscard]] Outcome outcome();

  // Those that this stream has combined in, while they are in use. No other thread has this list.
  [[nodiscard]] std::vector<std::weak_ptr<ReductionRing>>& rings();

  Stream& stream;

 private:
  StreamBoundPool<PartyState>* pool_ = nullptr;
  PartyState* state_ = nullptr;
  bool can_wait_ = false;
  bool can_store_ = false;
};

}  // namespace plugpu::core
