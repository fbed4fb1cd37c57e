#include "ops/collective_party.hpp"

#include <algorithm>

#include "diagnostics/attempt.hpp"
#include "platform/fork.hpp"
#include "runtime/per_device.hpp"

namespace plugpu::core {

// What a stream takes up again in its next reduction.
struct PartyState {
  explicit PartyState(Device& device) : counter(device) {}

  Counter counter;
  std::vector<std::weak_ptr<ReductionRing>> rings;
};

namespace {

using PartyStates = StreamBoundPool<PartyState>;

[[gnu::constructor]] void forget_party_states_after_fork() {
  on_fork_child(PerDevice<PartyStates>::forget);
}

}  // namespace

CollectiveParty::~CollectiveParty() {
  if (state_ != nullptr) {
    attempt(PLUGPU_LOG_WARNING, "keeping a counter", [&] { pool_->put(*state_, {stream.id}); });
  }
}

void CollectiveParty::prepare() {
  if (state_ != nullptr) {
    return;
  }
  can_wait_ = prepare_counter_waits(stream.device);
  can_store_ = prepare_counter_stores(stream.device);
  pool_ = &PerDevice<PartyStates>::of(stream.device);
  state_ = pool_->take({stream.id}, [](const PartyState& state) {
    return state.counter.has_arrived() &&
           std::ranges::all_of(state.rings, [](const auto& ring) { return ring.expired(); });
  });
  if (state_ == nullptr) {
    state_ = new PartyState(stream.device);
  }
}

std::uint64_t CollectiveParty::mark() {
  return can_store_ ? state_->counter.queue_store(stream) : 0;
}

void CollectiveParty::follow(CollectiveParty& other, std::uint64_t mark) {
  if (&other == this) {
    return;
  }
  if (!can_wait_ || !other.can_store_) {
    other.stream.wait();
  } else if (Counter& counter = other.state_->counter; !counter.has_arrived()) {
    counter.queue_wait(stream, mark);
  }
}

Outcome CollectiveParty::outcome() {
  return can_store_ ? state_->counter.outcome() : Outcome();
}

std::vector<std::weak_ptr<ReductionRing>>& CollectiveParty::rings() {
  std::erase_if(state_->rings, [](const auto& ring) { return ring.expired(); });
  return state_->rings;
}

}  // namespace plugpu::core
