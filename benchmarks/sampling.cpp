#include "sampling.hpp"

namespace plugpu::bench {
namespace {

constexpr int timed_rounds = 21;
constexpr double shortest_run_seconds = 0.005;

// The first call finds how long a run must be.
Sampler seconds_per_call(const Loop& loop) {
  return [&loop, count = std::uint64_t{0}]() mutable {
    if (count == 0) {
      // A first call may load a kernel or start threads, and must not pass for a long run.
      count = 1;
      loop(count);
      while (loop(count) < shortest_run_seconds) {
        count *= 2;
      }
    }
    return loop(count) / static_cast<double>(count);
  };
}

}  // namespace

Samples compare_costs(const Sampler& ours, const Sampler& peer, int rounds) {
  Samples samples;
  ours();
  try {
    peer();
  } catch (const Unavailable& absent) {
    samples.note = absent.what();
  }
  const bool has_peer = samples.note.empty();
  for (int round = 0; round < rounds; ++round) {
    const bool peer_leads = round % 2 == 1;
    if (has_peer && peer_leads) {
      samples.peer.push_back(peer());
    }
    samples.ours.push_back(ours());
    if (has_peer && !peer_leads) {
      samples.peer.push_back(peer());
    }
  }
  return samples;
}

Samples compare_times(const Loop& ours, const Loop& peer) {
  return compare_costs(seconds_per_call(ours), seconds_per_call(peer), timed_rounds);
}

}  // namespace plugpu::bench
