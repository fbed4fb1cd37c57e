#include "runtime/deferred_release.hpp"

#include "base/failure.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/fork.hpp"
#include "platform/no_cancellation.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/exposed_streams.hpp"
#include "runtime/host_function_scope.hpp"
#include "runtime/release_queues.hpp"

namespace plugpu::core {
namespace {

using Range = ReleaseQueues::Range;

constexpr unsigned queues_for_each_call = 8;

// A bit for each kind of action that this thread is inside. A kind is not entered twice, or a
// backlog of actions that each wait would overflow the stack.
constinit thread_local unsigned kinds_here = 0;

constexpr unsigned bit_of(Release kind) noexcept {
  return 1U << static_cast<unsigned>(kind);
}

bool is_inside(Release kind) noexcept {
  return (kinds_here & bit_of(kind)) != 0;
}

[[gnu::constructor]] void repair_release_queues_after_fork() {
  on_fork_child([]() noexcept {
    if (ReleaseQueues* queues = immortal_slot<ReleaseQueues>.load()) {
      queues->forget_other_threads();
    }
  });
}

// Runs `body` if anything is listed.
template <typename Body>
void with_queues(Body body) noexcept {
  ReleaseQueues* queues = immortal_slot<ReleaseQueues>.load(std::memory_order_acquire);
  if (queues != nullptr && !queues->is_idle()) {
    const NoCancellation uninterrupted;
    attempt(PLUGPU_LOG_WARNING, "releasing what finished work used", [&] { body(*queues); });
  }
}

// Takes an action through its fences as far as they are done. False if the first is not.
bool poll_action(ReleaseQueues& queues, std::optional<ReleaseQueues::Front> step) {
  bool moved = false;
  while (step && step->fence.is_done()) {
    step = queues.pass(step->key);
    moved = true;
  }
  if (step) {
    queues.update(*step);
  }
  return moved;
}

// Passes the actions of one stream's queue, up to the first whose fence is not done.
void poll_queue(ReleaseQueues& queues, Device* device, std::uint64_t stream) {
  const std::uint64_t last_serial = queues.last_serial();
  for (;;) {
    auto front = queues.front_from(device, stream);
    if (!front || front->key.device != device || front->key.position.stream != stream) {
      return;
    }
    const bool is_new = front->key.serial > last_serial;  // Other threads may add for ever.
    if (!poll_action(queues, std::move(front)) || is_new) {
      return;
    }
  }
}

// Those of one device, or all if it is null.
void poll_queues_of(ReleaseQueues& queues, Device* device) {
  for (auto front = queues.front_from(device, 0);
       front && (device == nullptr || front->key.device == device);
       front = queues.front_from(front->key.device, front->key.position.stream + 1)) {
    poll_queue(queues, front->key.device, front->key.position.stream);
  }
}

void poll_some(ReleaseQueues& queues) {
  std::optional<ReleaseQueues::Key> first;
  for (unsigned turn = 0; turn < queues_for_each_call; ++turn) {
    const auto front = queues.next_front();
    if (!front || front->key == first) {
      return;
    }
    first = first.value_or(front->key);
    poll_queue(queues, front->key.device, front->key.position.stream);
  }
}

void run_ready(ReleaseQueues& queues, Release kind, const Range& range) {
  while (!is_inside(kind)) {
    ReleaseQueues::Running running(queues);
    if (!queues.take_ready(kind, range, running)) {
      return;
    }
    kinds_here |= bit_of(kind);
    attempt(PLUGPU_LOG_WARNING, "releasing an object", std::exchange(running.action.run, {}));
    kinds_here &= ~bit_of(kind);
  }
}

Range all_so_far(const ReleaseQueues& queues) {
  return {.device = {}, .covered = {}, .last_serial = queues.last_serial()};
}

void run_anywhere(ReleaseQueues& queues) {
  run_ready(queues, Release::anywhere, all_so_far(queues));
}

void run_outside_captures(ReleaseQueues& queues) {
  constexpr Release kind = Release::outside_captures;
  if (queues.ready_count(kind) == 0 || is_inside(kind)) {
    return;
  }
  Range range = all_so_far(queues);
  for (Device* device = nullptr; (device = queues.next_ready_device(kind, device)) != nullptr;) {
    if (const CaptureExclusion exclusion(*device); exclusion) {
      range.device = device;
      run_ready(queues, kind, range);
    }
  }
}

void run_on_callers_thread(ReleaseQueues& queues) {
  if (!HostFunctionScope::active() && !is_inside(Release::soon)) {
    run_ready(queues, Release::on_callers_thread, all_so_far(queues));
  }
}

void wait_for_other_threads(ReleaseQueues& queues, Release kind, const Range& range) {
  for (Backoff backoff; queues.is_running(kind, range);) {
    backoff.pause();
  }
}

void release_covered(ReleaseQueues& queues, Device& device, StreamPosition covered) {
  if (!is_inside(Release::soon)) {  // Two of them must not wait for each other.
    const Range range{.device = &device, .covered = covered, .last_serial = queues.last_serial()};
    run_ready(queues, Release::soon, range);
    wait_for_other_threads(queues, Release::soon, range);
  }
  if (covered.stream != 0) {
    poll_queue(queues, &device, covered.stream);
  } else {
    poll_queues_of(queues, &device);
  }
  poll_some(queues);
  run_anywhere(queues);
  run_outside_captures(queues);
}

}  // namespace

void release_after(std::vector<Fence> fences, DeferredAction action) {
  immortal<ReleaseQueues>().add(std::move(fences), std::move(action));
}

bool outlast_device(Device& device, const std::shared_ptr<const void>& kept) {
  const auto keep_until_device_is_waited_for = [&] {
    release_after({Fence(device)}, {.run = [kept] {}});
  };
  try {
    if (wait_unless_captured(device)) {
      return true;
    }
  } catch (const Failure& failure) {
    if (failure.status() != PLUGPU_DEVICE_LOST) {
      keep_until_device_is_waited_for();
    }
    throw;
  }
  keep_until_device_is_waited_for();
  return false;
}

void list_for_cleanup(Device* device, StreamPosition position, std::function<void()> run) {
  immortal<ReleaseQueues>().add_ready(
      position, {.where = Release::soon, .device = device, .run = std::move(run)});
}

void run_listed_cleanups() noexcept {
  with_queues([](ReleaseQueues& queues) { run_ready(queues, Release::soon, all_so_far(queues)); });
}

void release_some(Release also) noexcept {
  with_queues([&](ReleaseQueues& queues) {
    poll_some(queues);
    run_anywhere(queues);
    if (also == Release::on_callers_thread) {
      run_on_callers_thread(queues);
    }
    // An exclusion asks about every exposed stream, so enough actions must share one.
    if (also == Release::outside_captures &&
        queues.ready_count(also) * queues_for_each_call >= exposed_stream_count()) {
      run_outside_captures(queues);
    }
  });
}

void release_after_wait(Device& device, StreamPosition covered) noexcept {
  with_queues([&](ReleaseQueues& queues) {
    release_covered(queues, device, covered);
    run_on_callers_thread(queues);
  });
}

void release_for_memory(Device& device) noexcept {
  with_queues([&](ReleaseQueues& queues) { release_covered(queues, device, {}); });
}

void wait_for_releases(const void* pool) noexcept {
  with_queues([&](ReleaseQueues& queues) {
    for (Fence& fence : queues.fences_for(pool)) {
      fence.try_wait();
    }
    poll_queues_of(queues, nullptr);
    const Range range = all_so_far(queues);
    run_anywhere(queues);
    run_outside_captures(queues);
    if (!is_inside(Release::anywhere) && !is_inside(Release::outside_captures)) {
      wait_for_other_threads(queues, Release::anywhere, range);
      wait_for_other_threads(queues, Release::outside_captures, range);
    }
  });
}

}  // namespace plugpu::core
