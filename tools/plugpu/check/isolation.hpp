#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

#include "conformance/outcome.hpp"

namespace plugpu::command {

struct IsolationLimits {
  std::size_t jobs = 1;
  std::function<std::chrono::duration<double>(std::size_t index)> deadline;
};

struct IsolatedRun {
  conformance::Outcome outcome;
  std::string output;  // What the process wrote to stdout and stderr, up to a limit.
  double seconds = 0;
};

// A signal asked the command to end. Catch it once everything is cleaned up, and raise it again.
struct Interrupted {
  int signal;
};

// Calls `task` with each index below `count`, each time in a child process of its own, and `report`
// with the results in order. A child that crashes, exits early or passes the deadline has failed.
// Nothing that a child started is left running. The caller has one thread, and no started driver.
void run_isolated(std::size_t count, const IsolationLimits& limits,
                  const std::function<conformance::Outcome(std::size_t)>& task,
                  const std::function<void(std::size_t, const IsolatedRun&)>& report);

}  // namespace plugpu::command
