#include "stream.hpp"

#include <chrono>
#include <string>
#include <thread>
#include <utility>

#include "query.hpp"

namespace plugpu::opencl {

Stream::Stream(Device& device, QueueRef queue)
    : device_(device), queue_(std::move(queue)), steps_(std::make_shared<HostSteps>(device)) {}

Stream::~Stream() {
  steps_->dismiss();
}

// See Note [Host functions].
void Stream::enqueue_host_work(HostWork work) {
  Latch latch(device_);
  const std::lock_guard lock(mutex_);
  if (exposures_ > 0) {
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
  if (exposures_ > 0) {
    append_marker();
  }
  return tail_;
}

EventRef Stream::mark() {
  const std::lock_guard lock(mutex_);
  append_marker();
  return tail_;
}

bool Stream::is_done() {
  {
    const std::lock_guard lock(mutex_);
    if (!device_.is_done(tail_.get())) {
      return false;
    }
  }
  return exposures_ <= 0 || is_passed_soon(mark().get());
}

// Even an idle queue takes a moment to pass a marker.
bool Stream::is_passed_soon(cl_event marker) {
  using Clock = std::chrono::steady_clock;
  // PoCL submits a command once all before it are done. Then only a thread has to wake, which takes
  // longer on a busy machine.
  const bool is_next =
      device_.facts().is_pocl &&
      query<cl_int>(cl.GetEventInfo, marker, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_QUEUED;
  const std::chrono::milliseconds patience(is_next ? 200 : 1);
  for (const auto end = Clock::now() + patience; Clock::now() < end; std::this_thread::yield()) {
    if (device_.is_done(marker)) {
      return true;
    }
  }
  return device_.is_done(marker);
}

void Stream::conceal() {
  mark();
  --exposures_;
}

void Stream::close() {
  if (exposures_ > 0) {
    sdk::guarded(nullptr, [this] { mark(); });  // A lost device has no work left to cover.
    exposures_ = 0;
  }
  steps_->dismiss();
}

void Stream::refuse(cl_int result, const char* name) {
  device_.is_done(tail_.get());  // The fault may be that of earlier work.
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
