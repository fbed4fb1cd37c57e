#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace plugpu::bench {

// Runs `body(start_together)` on each of `count` new threads and gives the longest of the times
// that they return. A body calls `start_together` between its setup and its timed part.
template <class Body>
double slowest_thread(int count, Body body) {
  std::atomic<int> absent = count;
  const auto start_together = [&absent] {
    --absent;
    // Spinning, since threads woken from a barrier would start one after another.
    while (absent > 0) {
      std::this_thread::yield();
    }
  };
  std::vector<double> seconds(count);
  std::vector<std::exception_ptr> failures(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      try {
        seconds[index] = body(start_together);
      } catch (...) {
        failures[index] = std::current_exception();
        absent = 0;
      }
    });
  }
  threads.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
  return *std::max_element(seconds.begin(), seconds.end());
}

}  // namespace plugpu::bench
