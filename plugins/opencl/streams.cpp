#include "streams.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "query.hpp"

namespace plugpu::opencl {
namespace {

constinit PerDevice<Streams> streams_of_devices;

void check_queue(Device& device, cl_command_queue queue) {
  const auto context = query<cl_context>(cl.GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  if (!context) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "it is not a cl_command_queue");
  }
  if (*context != device.context()) {
    throw sdk::Error(PLUGPU_WRONG_DEVICE,
                     "the queue belongs to another context. Make it in the device's native one");
  }
  const auto properties =
      query<cl_command_queue_properties>(cl.GetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  if ((properties.value_or(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                     "the queue runs its commands out of order, and a stream does not");
  }
}

bool is_finished(Stream& stream) noexcept {
  bool is_done = true;  // On a lost device too.
  sdk::guarded(nullptr, [&] { is_done = stream.is_done(); });
  return is_done;
}

}  // namespace

Streams& Streams::of(Device& device) {
  return streams_of_devices[device];
}

Streams* Streams::find(const Device& device) {
  return streams_of_devices.find(device);
}

Stream& Streams::default_stream() {
  return *default_.get([this] { return &create(); });
}

Stream& Streams::create() {
  return hold(device_.make_queue());
}

Stream* Streams::adopt(cl_command_queue queue) {
  check_queue(device_, queue);
  if (Stream** known = default_.find(); known != nullptr && (*known)->queue() == queue) {
    return nullptr;
  }
  Stream& stream = hold(QueueRef::share(queue));
  stream.expose();
  return &stream;
}

Stream& Streams::hold(QueueRef queue) {
  const auto fresh = std::make_shared<Stream>(device_, std::move(queue));
  const std::lock_guard lock(mutex_);
  Held& held = held_.try_emplace(fresh->queue(), Held{fresh}).first->second;
  ++held.holders;
  return *held.stream;
}

void Streams::release(Stream& stream) {
  {
    const std::lock_guard lock(mutex_);
    Held& held = held_.at(stream.queue());
    if (held.holders > 1) {
      --held.holders;
      return;
    }
    closed_.push_back(held.stream);
    held_.erase(stream.queue());
    stream.close();
    // So that the cost of a release does not grow with the backlog.
    if (closed_.size() <= 2 * closed_and_busy_) {
      return;
    }
  }
  drop_finished();
}

void Streams::drop_finished() {
  std::vector<std::shared_ptr<Stream>> finished;  // Released after the lock.
  const std::lock_guard lock(mutex_);
  const auto first = std::partition(closed_.begin(), closed_.end(),
                                    [](const auto& stream) { return !is_finished(*stream); });
  finished.assign(std::make_move_iterator(first), std::make_move_iterator(closed_.end()));
  closed_.erase(first, closed_.end());
  closed_and_busy_ = closed_.size();
}

std::vector<std::shared_ptr<Stream>> Streams::all() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> streams = closed_;
  for (const auto& [queue, held] : held_) {
    streams.push_back(held.stream);
  }
  return streams;
}

void Streams::synchronize() {
  device_.check_not_lost();
  std::vector<EventRef> tails;
  for (const auto& stream : all()) {
    tails.push_back(stream->tail());
  }
  for (const EventRef& tail : tails) {
    device_.wait(tail.get());
  }
  drop_finished();
}

Stream& stream_of(std::int32_t device, plugpu_native_stream stream) {
  return stream != nullptr ? *static_cast<Stream*>(stream)
                           : Streams::of(device_at(device)).default_stream();
}

}  // namespace plugpu::opencl
