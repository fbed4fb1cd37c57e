#include "runtime/late_failures.hpp"

#include <map>
#include <mutex>

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "runtime/deferred_release.hpp"

namespace plugpu::core {

// An entry keeps its Stream, so that adopting it again finds the failure.
struct LateFailures {
  struct Dependency {
    std::shared_ptr<Stream> stream;
    Outcome outcome;
    Outcome for_device;  // The part that came after the device last reported a loss.
  };
  struct Thrown {
    std::shared_ptr<Stream> stream;
    Failure failure;
  };
  using Dependencies = std::map<std::uint64_t, Dependency>;

  static constexpr std::size_t fewest_to_prune = 16;

  Dependencies::iterator erase(Dependencies::iterator entry) {
    entry->second.stream->has_outcome = false;
    return dependencies.erase(entry);
  }

  void prune() {
    for (auto entry = dependencies.begin(); entry != dependencies.end();) {
      const Dependency& one = entry->second;
      const bool is_over = one.for_device.has_succeeded() &&
                           (one.outcome.has_succeeded() || one.stream->is_destroyed());
      entry = is_over ? erase(entry) : std::next(entry);
    }
    size_to_prune = std::max(fewest_to_prune, 2 * dependencies.size());
  }

  Lock lock{Lock::Rank::arena};  // A Stream may be destroyed under it.
  Dependencies dependencies;     // By stream id.
  std::size_t size_to_prune = fewest_to_prune;
  std::map<StreamPosition, Thrown> thrown;
};

void add_dependency(Stream& stream, const Outcome& outcome) {
  {
    LateFailures& all = made_once(stream.state.failures);
    const std::lock_guard guard(all.lock);
    if (all.dependencies.size() >= all.size_to_prune) {
      all.prune();
    }
    LateFailures::Dependency& entry =
        all.dependencies
            .try_emplace(stream.id, LateFailures::Dependency{stream.shared_from_this(), {}, {}})
            .first->second;
    const bool is_one = entry.for_device == entry.outcome;
    Outcome joined = Outcome::both(entry.outcome, outcome);
    // A new one, so that a thread which is about to report the old failure does not forget this
    // too.
    if (SharedFailure failure = joined.failure()) {
      joined = Outcome::failed(std::move(failure));
    }
    entry.for_device = is_one ? joined : Outcome::both(entry.for_device, outcome);
    entry.outcome = std::move(joined);
    stream.has_outcome = true;
  }
  release_some();  // Which settles outcomes, for a program that does its waiting without us.
}

Outcome listed_outcome(Stream& stream) {
  LateFailures& all = made_once(stream.state.failures);
  const std::lock_guard guard(all.lock);
  const auto entry = all.dependencies.find(stream.id);
  if (entry == all.dependencies.end()) {
    return {};
  }
  if (entry->second.outcome.has_succeeded()) {
    all.erase(entry);
    return {};
  }
  return entry->second.outcome;
}

void forget_outcome(Stream& stream, const Outcome& outcome) {
  LateFailures& all = made_once(stream.state.failures);
  const std::lock_guard guard(all.lock);
  const auto entry = all.dependencies.find(stream.id);
  if (entry != all.dependencies.end() && entry->second.outcome == outcome) {
    all.erase(entry);
  }
}

SharedFailure take_loss(Device& device) {
  LateFailures* all = state_of(device).failures.load(std::memory_order_acquire);
  if (all == nullptr) {
    return nullptr;
  }
  SharedFailure first;
  const std::lock_guard guard(all->lock);
  for (auto& [id, one] : all->dependencies) {
    if (const SharedFailure failure = one.for_device.failure()) {
      first = first != nullptr ? first : failure;
      one.for_device = {};
    }
  }
  all->prune();
  return first;
}

void note_host_function_failure(Stream& stream, StreamPosition position, const char* words,
                                std::int32_t vendor_code) noexcept {
  attempt(PLUGPU_LOG_ERROR, "keeping the failure of a host function", [&] {
    Failure failure(
        PLUGPU_HOST_FUNCTION_FAILED,
        fmt::format("on a stream of {}, a host function failed: {}", stream.device.id, words),
        vendor_code);
    LateFailures& all = made_once(stream.state.failures);
    const std::lock_guard guard(all.lock);
    all.thrown.emplace(position,
                       LateFailures::Thrown{stream.shared_from_this(), std::move(failure)});
  });
}

void report_kernel_failure(Device& device, const plugpu_native_stream* stream) {
  if (const auto entry = device.backend->ext.module.report_failure) {
    ErrorRecord error;
    const plugpu_status status = try_call_on(device, "module_report_failure", error, entry, stream);
    if (status != PLUGPU_OK) {
      throw_plugin_failure(device, "an earlier launch", status, error);
    }
  }
}

void report_host_function_failure(Device& device, StreamPosition covered) {
  LateFailures* all = state_of(device).failures.load(std::memory_order_acquire);
  if (all == nullptr) [[likely]] {
    return;
  }
  const std::lock_guard guard(all->lock);
  const auto first = all->thrown.lower_bound(covered.start());
  if (first == all->thrown.end() || !covered.covers(first->first)) {
    return;
  }
  Failure failure = std::move(first->second.failure);
  all->thrown.erase(first, all->thrown.upper_bound({first->first.stream, covered.number}));
  throw std::move(failure);
}

}  // namespace plugpu::core
