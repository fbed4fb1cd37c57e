#pragma once

// Timing, and taking the samples of two sides in turn.

#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace plugpu::bench {

// Says why a row, or only its peer, cannot run on this machine.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Does the work `count` times and gives the seconds that took, its setup left out.
using Loop = std::function<double(std::uint64_t count)>;

// Measures one cost, in seconds or bytes. Less is better.
using Sampler = std::function<double()>;

struct Samples {
  std::vector<double> ours;
  std::vector<double> peer;  // Empty without the peer. Otherwise taken next to the same of `ours`.
  std::string note;
};

// Stops the compiler from dropping the work that made `value`.
template <class T>
void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

// `finish` waits for whatever `work` has only queued.
template <class Work, class Finish>
double time_calls(std::uint64_t count, Work work, Finish finish) {
  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t call = 0; call < count; ++call) {
    work();
  }
  finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
double time_calls(std::uint64_t count, Work work) {
  return time_calls(count, work, [] {});
}

template <class... Steps>
Loop loop_of(Steps... steps) {
  return [=](std::uint64_t count) { return time_calls(count, steps...); };
}

// Each side runs once to warm up. Then they take turns, and swap places every round.
Samples compare_costs(const Sampler& ours, const Sampler& peer, int rounds);

// The seconds that one call takes, from runs of at least some milliseconds.
Samples compare_times(const Loop& ours, const Loop& peer);

// The same for sides that each keep a pool of threads. A side runs untimed before each of its
// samples, until its own threads are warm and the other side's have stopped spinning.
Samples compare_warm_times(const Loop& ours, const Loop& peer);

// Takes one sample in a forked child, which can use no GPU.
double in_own_process(const Sampler& sampler);

}  // namespace plugpu::bench
