#pragma once

// A trace of allocations of mixed sizes and lifetimes, the same for every allocator.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace plugpu::bench {

// Sizes are log-uniform from 512 B to 64 MiB, and each allocation replaces a random one of 256.
// `allocate` takes a size and returns an owner.
template <class Allocate>
void replay_memory_trace(std::uint32_t seed, Allocate allocate) {
  constexpr std::size_t live_blocks = 256;
  constexpr int steps = 20'000;
  constexpr double smallest_power = 9;
  constexpr double largest_power = 26;

  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> power(smallest_power, largest_power);
  std::vector<decltype(allocate(std::size_t{}))> blocks(live_blocks);
  for (int step = 0; step < steps; ++step) {
    auto& block = blocks[engine() % live_blocks];
    block = {};
    block = allocate(static_cast<std::size_t>(std::exp2(power(engine))));
  }
}

}  // namespace plugpu::bench
