#include "runtime/capture_forks.hpp"

#include <mutex>

#include "backend/capture_flags.hpp"
#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "runtime/exposed_streams.hpp"
#include "runtime/own_capture.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {

// One record. Its native event is its own, since a driver may mix up two records of one event.
struct CapturedEvent {
  explicit CapturedEvent(Stream& its_stream) : stream(its_stream.shared_from_this()) {
    Device& device = stream->device;
    call_on(device, "event_create", device.backend->table.event_create, 0U, &native);
    check_made(device, "event_create", native);
  }
  ~CapturedEvent() {
    attempt(PLUGPU_LOG_WARNING, "destroying an event of a capture", [&] {
      call_on(stream->device, "event_destroy", stream->device.backend->table.event_destroy, native);
    });
  }
  CapturedEvent(const CapturedEvent&) = delete;
  CapturedEvent& operator=(const CapturedEvent&) = delete;

  std::shared_ptr<Stream> stream;
  plugpu_native_event native = nullptr;
  CaptureOrder::Clock follows;
};

namespace {

Lock& captures_lock() {
  return immortal<OwnCaptures>().lock;
}

// Needs that lock.
OwnCapture& open_capture_of(const Stream& stream) {
  OwnCapture* capture = stream.capture.load();
  if (capture == nullptr) {
    fail(PLUGPU_INVALID_STATE, "another thread has just ended this capture on {}",
         stream.device.id.c_str());
  }
  return *capture;
}

bool is_in_reach(const Stream& stream) noexcept {
  return !stream.is_closed() && !stream.is_elsewhere();
}

void require_in_reach(const Stream& stream) {
  if (!is_in_reach(stream)) {
    fail(
        PLUGPU_INVALID_STATE,
        "this work must follow another stream of its capture on {}, which was let go or is another "
        "thread's per-thread stream. Wait for a later event of that stream first.",
        stream.device.id.c_str());
  }
}

std::shared_ptr<const CapturedEvent> captured_event(std::uint64_t serial) {
  auto& all = immortal<OwnCaptures>();
  const std::lock_guard guard(all.lock);
  for (const auto& [origin, capture] : all.by_stream) {
    if (const auto found = capture.events.find(serial); found != capture.events.end()) {
      return found->second;
    }
  }
  fail(PLUGPU_INVALID_STATE,
       "the event was last recorded in a capture that has ended, and a replay does not record it. "
       "Record it again.");
}

void queue_captured_wait(Stream& stream, const CapturedEvent& event) {
  stream.wait_for(event.native);
  const std::lock_guard guard(captures_lock());
  open_capture_of(stream).order.wait(stream.id, event.follows);
}

void check_may_enter(const Stream& stream, const Device& device) {
  const char* trouble = nullptr;
  if (&stream.device != &device) {
    trouble = "is of another device";
  } else if (stream.native == nullptr) {
    trouble = "is the default stream";
  } else if (capture_of(stream) != Capture::none) {
    trouble = "is in another capture";
  }
  if (trouble != nullptr) {
    fail(PLUGPU_INVALID_STATE,
         "the event was recorded in a capture on {}, which cannot fork to a stream that {}",
         device.id.c_str(), trouble);
  }
}

void list_fork(Stream& stream, const CapturedEvent& event) {
  auto& all = immortal<OwnCaptures>();
  const std::lock_guard guard(all.lock);
  OwnCapture& capture = open_capture_of(*event.stream);
  if (stream.in_our_capture() || all.by_stream.contains(&stream)) {
    fail(PLUGPU_INVALID_STATE, "another thread is capturing this stream of {}",
         stream.device.id.c_str());
  }
  capture.order.add(stream.id);
  capture.forks.push_back(stream.shared_from_this());
  if (unsigned earlier = 0; stream.kind != Stream::Kind::adopted) {
    stream.add_handle(earlier);
  }
  stream.capture = &capture;
}

void unlist_fork(Stream& stream) noexcept {
  std::unique_lock guard(captures_lock());
  if (OwnCapture* capture = stream.capture.exchange(nullptr)) {
    std::erase_if(capture->forks, [&](const auto& fork) { return fork.get() == &stream; });
    guard.unlock();
    release_fork(stream);
  }
}

void enter_capture(Stream& stream, const CapturedEvent& event) {
  check_may_enter(stream, event.stream->device);
  stream.wait();  // As in begin_capture().
  list_fork(stream, event);
  stream.wait_for_visits();
  try {
    queue_captured_wait(stream, event);
  } catch (...) {
    unlist_fork(stream);
    throw;
  }
}

// The stream on which the capture began, if `waiter` is a fork that entered before `producer`.
std::shared_ptr<Stream> origin_if_backward(const Stream& waiter, const Stream& producer) {
  const std::lock_guard guard(captures_lock());
  const OwnCapture& capture = open_capture_of(waiter);
  const std::size_t rank = capture.order.rank(waiter.id);
  return rank != 0 && rank < capture.order.rank(producer.id) ? capture.origin : nullptr;
}

}  // namespace

std::uint64_t record_in_capture(Stream& stream) {
  Device& device = stream.device;
  if (!has_capture_flag(device, PLUGPU_CAPTURE_MULTI_STREAM)) {
    fail(PLUGPU_INVALID_STATE,
         "an event cannot be part of a graph on {}, whose plugin captures one stream only. Record "
         "it before or after the capture.",
         device.id.c_str());
  }
  const auto event = std::make_shared<CapturedEvent>(stream);
  std::uint64_t serial = 0;
  {
    auto& all = immortal<OwnCaptures>();
    const std::lock_guard guard(all.lock);
    OwnCapture& capture = open_capture_of(stream);
    event->follows = capture.order.record(stream.id);
    serial = ++all.last_serial;
    capture.events.emplace(serial, event);
  }
  call_on(device, "event_record", device.backend->table.event_record, event->native, stream.native);
  return serial;
}

void wait_in_capture(Stream& stream, std::uint64_t serial) {
  const std::shared_ptr<const CapturedEvent> event = captured_event(serial);
  if (event->stream.get() == &stream) {
    return;
  }
  if (!stream.is_captured_with(*event->stream)) {
    enter_capture(stream, *event);
    return;
  }
  const std::shared_ptr<Stream> origin = origin_if_backward(stream, *event->stream);
  if (origin == nullptr || !has_capture_flag(stream.device, PLUGPU_CAPTURE_FORWARD_WAITS_ONLY)) {
    queue_captured_wait(stream, *event);
    return;
  }
  require_in_reach(*origin);
  queue_captured_wait(*origin, *event);
  queue_captured_wait(stream, *captured_event(record_in_capture(*origin)));
}

plugpu_native_event native_in_capture(std::uint64_t serial) {
  return captured_event(serial)->native;
}

void order_in_capture(Stream& waiter, Stream& producer) {
  require_in_reach(producer);
  wait_in_capture(waiter, record_in_capture(producer));
}

void note_captured_work(const Stream& stream) {
  const std::lock_guard guard(captures_lock());
  if (OwnCapture* capture = stream.capture.load()) {
    capture->order.note_work(stream.id);
  }
}

StreamPosition captured_so_far(const Stream& stream, std::uint64_t other) {
  const std::lock_guard guard(captures_lock());
  const OwnCapture* capture = stream.capture.load();
  return capture != nullptr ? capture->order.now(other) : StreamPosition{other};
}

bool follows_in_capture(const Stream& stream, StreamPosition work) {
  const std::lock_guard guard(captures_lock());
  const OwnCapture* capture = stream.capture.load();
  return capture != nullptr && capture->order.follows(stream.id, work);
}

bool has_joined_forks(const Stream& origin) {
  const std::lock_guard guard(captures_lock());
  return open_capture_of(origin).order.follows_all_work(origin.id);
}

void join_forks(Stream& origin) noexcept {
  Streams forks;
  attempt(PLUGPU_LOG_DEBUG, "listing the forks of a capture", [&] {
    const std::lock_guard guard(captures_lock());
    forks = open_capture_of(origin).forks;
  });
  for (const auto& fork : forks) {
    if (is_in_reach(*fork)) {
      attempt(PLUGPU_LOG_DEBUG, "joining a fork", [&] { order_in_capture(origin, *fork); });
    }
  }
}

void release_fork(Stream& fork) noexcept {
  if (fork.kind != Stream::Kind::adopted) {
    attempt(PLUGPU_LOG_WARNING, "destroying a stream", [&] { fork.remove_handle(); });
    attempt(PLUGPU_LOG_WARNING, "forgetting a stream", [&] { note_closed(fork); });
  }
}

}  // namespace plugpu::core
