#include "sampling.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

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

Sampler warm_seconds_per_call(const Loop& loop) {
  // The idle threads of LLVM's OpenMP spin for 0.2 s, and GCC's for less.
  constexpr double warm_up_seconds = 0.21;
  constexpr std::uint64_t warm_up_calls_per_timed = 4;
  return [&loop] {
    std::uint64_t calls = 0;
    for (double seconds = 0; seconds < warm_up_seconds; ++calls) {
      seconds += loop(1);
    }
    const std::uint64_t count = calls / warm_up_calls_per_timed + 1;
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

Samples compare_warm_times(const Loop& ours, const Loop& peer) {
  constexpr int rounds = 7;
  return compare_costs(warm_seconds_per_call(ours), warm_seconds_per_call(peer), rounds);
}

double in_own_process(const Sampler& sampler) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  const auto [from_child, to_parent] = ends;
  double cost = 0;
  const pid_t child = fork();
  if (child == 0) {
    try {
      cost = sampler();
      _exit(write(to_parent, &cost, sizeof cost) < 0 ? 1 : 0);
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "%s\n", failure.what());
      _exit(1);
    }
  }
  close(to_parent);
  const bool has_answered = read(from_child, &cost, sizeof cost) == sizeof cost;
  close(from_child);
  if (child < 0 || waitpid(child, nullptr, 0) != child || !has_answered) {
    throw std::runtime_error("the sample's process gave no result");
  }
  return cost;
}

}  // namespace plugpu::bench
