#include "check/isolation.hpp"

#include <poll.h>

#include <map>
#include <optional>
#include <vector>

#include "check/child.hpp"
#include "check/orphanage.hpp"
#include "check/signal_watch.hpp"

namespace plugpu::command {
namespace {

// A child's end does not always show on its pipe, which it may have closed or handed on.
constexpr int poll_milliseconds = 5;

void wait_for_news(const std::map<std::size_t, Child>& children) {
  std::vector<pollfd> pipes;
  pipes.reserve(children.size());
  for (const auto& [index, child] : children) {
    pipes.push_back({.fd = child.descriptor(), .events = POLLIN, .revents = 0});
  }
  poll(pipes.data(), pipes.size(), poll_milliseconds);
}

}  // namespace

void run_isolated(std::size_t count, const IsolationLimits& limits,
                  const std::function<conformance::Outcome(std::size_t)>& task,
                  const std::function<void(std::size_t, const IsolatedRun&)>& report) {
  const Orphanage orphanage;
  const SignalWatch watch;
  std::map<std::size_t, Child> running;
  std::vector<std::optional<IsolatedRun>> results(count);
  std::size_t started = 0;
  std::size_t reported = 0;
  while (reported < count) {
    for (; started < count && running.size() < limits.jobs; ++started) {
      running.try_emplace(
          started, [&] { return task(started); }, limits.deadline(started));
    }
    wait_for_news(running);
    SignalWatch::throw_if_interrupted();
    for (auto entry = running.begin(); entry != running.end();) {
      auto& [index, child] = *entry;
      results[index] = child.collect();
      entry = results[index] ? running.erase(entry) : std::next(entry);
    }
    for (; reported < count && results[reported]; ++reported) {
      report(reported, results[reported].value());
    }
  }
}

}  // namespace plugpu::command
