#include "stream.hpp"

#include <chrono>
#include <string>
#include <thread>
#include <utility>

#include "query.hpp"

namespace plugpu::opencl {
namespace {

// `after` may be null.
EventRef marker_on(cl_command_queue queue, cl_event after) {
  cl_event made = nullptr;
  check(cl.EnqueueMarkerWithWaitList(queue, after != nullptr ? 1 : 0,
                                     after != nullptr ? &after : nullptr, &made),
        "clEnqueueMarkerWithWaitList");
  cl.Flush(queue);
  return EventRef(made);
}

EventRef launch_on(cl_command_queue queue, cl_kernel kernel, cl_event after) {
  const std::size_t threads = 1;
  cl_event made = nullptr;
  check(cl.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, &threads, 1, &after, &made),
        "clEnqueueNDRangeKernel");
  cl.Flush(queue);
  return EventRef(made);
}

template <typename Condition>
bool comes_within(std::chrono::milliseconds limit, Condition condition) {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + limit; Clock::now() < end; std::this_thread::yield()) {
    if (condition()) {
      return true;
    }
  }
  return condition();
}

}  // namespace

Stream::Stream(Device& device, QueueRef queue)
    : device_(device), queue_(std::move(queue)), steps_(std::make_shared<HostSteps>(device)) {}

Stream::~Stream() {
  steps_->dismiss();
}

// See Note [Host functions].
void Stream::enqueue_host_work(HostWork work) {
  Latch latch(device_);
  const std::lock_guard lock(mutex_);
  if (!is_tail_sure()) {
    append_marker();
  }
  EventRef before = tail_;
  append_barrier(latch.event());
  steps_->push({std::move(before), std::move(work), std::move(latch)});
}

void Stream::wait_for(Device& owner, const EventRef& event) {
  if (&owner == &device_) {
    if (!owner.is_done(event.get())) {
      const std::lock_guard lock(mutex_);
      append_barrier(event.get());
    }
    return;
  }
  // A wait list takes only events of the queue's own context. If the other device is lost, the wait
  // ends, and the core passes the failure on.
  enqueue_host_work([&owner, event](plugpu_status /*earlier_work*/) {
    sdk::guarded(nullptr, [&] { owner.wait(event.get()); });
  });
}

EventRef Stream::tail() {
  const std::lock_guard lock(mutex_);
  if (!is_tail_sure()) {
    append_marker();
  }
  return tail_;
}

// Profiling slows every command of a queue, so the time is taken on a second one.
EventRef Stream::timestamp(cl_kernel kernel) {
  const std::lock_guard lock(mutex_);
  if (!timing_queue_) {
    timing_queue_ = device_.make_queue(CL_QUEUE_PROFILING_ENABLE);
  }
  append_marker();
  EventRef timed = kernel != nullptr ? launch_on(timing_queue_.get(), kernel, tail_.get())
                                     : marker_on(timing_queue_.get(), tail_.get());
  append_barrier(timed.get());
  return timed;
}

EventRef Stream::marker() {
  const std::lock_guard lock(mutex_);
  append_marker();
  return tail_;
}

bool Stream::is_done() {
  {
    const std::lock_guard lock(mutex_);
    was_queried_ = true;
    if (!device_.is_done(tail_.get())) {
      return false;
    }
    if (is_tail_sure()) {
      return true;
    }
  }
  return is_passed_soon(marker().get());
}

// Even an idle queue takes a while to pass a marker: milliseconds, on a GPU that processes share.
bool Stream::is_passed_soon(cl_event marker) {
  constexpr std::chrono::milliseconds grace(1);
  constexpr std::chrono::milliseconds longest_latency(200);
  const auto is_passed = [&] { return device_.is_done(marker); };
  if (device_.facts().is_pocl) {
    // It submits a command as soon as all before it are done.
    return query<cl_int>(cl.GetEventInfo, marker, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_QUEUED &&
           comes_within(longest_latency, is_passed);
  }
  const EventRef on_idle_queue = marker_on(device_.own_queue(), nullptr);
  comes_within(longest_latency,
               [&] { return is_passed() || device_.is_done(on_idle_queue.get()); });
  return comes_within(grace, is_passed);
}

void Stream::conceal() {
  marker();
  --exposures_;
}

void Stream::close() {
  sdk::guarded(nullptr, [this] { tail(); });  // A lost device has no work left to cover.
  exposures_ = 0;
  steps_->dismiss();
}

void Stream::refuse(cl_int result, const char* name) {
  // The fault may be that of earlier work, which then fails a marker too.
  cl_event probe = nullptr;
  if (result != CL_OUT_OF_HOST_MEMORY) {
    const cl_int marked = cl.EnqueueMarkerWithWaitList(queue(), 0, nullptr, &probe);
    if (marked != CL_SUCCESS && marked != CL_OUT_OF_HOST_MEMORY) {
      device_.lose(marked);
    }
  }
  device_.is_done(EventRef(probe).get());
  fail(result, std::string(name) + " failed");
}

void Stream::append_marker() {
  append("clEnqueueMarkerWithWaitList", [this](cl_event* made) {
    return cl.EnqueueMarkerWithWaitList(queue(), 0, nullptr, made);
  });
}

void Stream::append_barrier(cl_event event) {
  append("clEnqueueBarrierWithWaitList", [this, event](cl_event* made) {
    return cl.EnqueueBarrierWithWaitList(queue(), 1, &event, made);
  });
}

}  // namespace plugpu::opencl
