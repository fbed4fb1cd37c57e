#include "runtime/event.hpp"

#include "backend/dispatch.hpp"
#include "runtime/capture_forks.hpp"
#include "runtime/cross_backend_wait.hpp"
#include "runtime/exposed_streams.hpp"
#include "runtime/loss_probe.hpp"
#include "runtime/peer_wait.hpp"
#include "runtime/shared_event.hpp"
#include "runtime/synchronize.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {
namespace {

StreamPosition position_of(Event& event) noexcept {
  return {std::atomic_ref(event.position.stream).load(),
          std::atomic_ref(event.position.number).load()};
}

bool is_recorded_elsewhere(const Event& event) noexcept {
  return event.shared != nullptr && !event.shared->is_ours();
}

std::uint64_t serial_in_capture(Event& event) noexcept {
  return std::atomic_ref(event.serial_in_capture).load();
}

void refuse_captured(Event& event) {
  if (serial_in_capture(event) != 0) [[unlikely]] {
    fail(PLUGPU_INVALID_STATE,
         "the event was last recorded in a capture on {}, so only a stream can wait for it, and "
         "only during that capture. Record it again.",
         event.device->id.c_str());
  }
}

void wait_natively(const Event& event) {
  call_on(*event.device, "event_synchronize", event.device->backend->table.event_synchronize,
          event.native);
}

void borrow_native(Event& event, Device& device) {
  event.device = &device;
  event.pooled = PooledEvent(device);
  event.native = event.pooled.native();
  event.position = {};
  event.serial_in_capture = 0;
  event.is_in_foreign_capture = false;
}

void destroy_native(const Event& event) {
  call_on(*event.device, "event_destroy", event.device->backend->table.event_destroy, event.native);
}

void wait_for_peer(Stream& stream, const Event& event) {
  try {
    stream.wait_for(event.native);
  } catch (const Failure& failure) {
    // As across backends, the producer's loss is a late failure of the waiter.
    if (failure.status() != PLUGPU_DEVICE_LOST || find_loss(stream.device) != nullptr) {
      throw;
    }
    depend_on(stream, Outcome::failed(dependent_failure(*event.device, failure)));
    return;
  }
  depend_on(stream, outcome_of_peer(stream, *event.device));
}

}  // namespace

plugpu_event untimed_event(Device& device) {
  return EventTable::insert_with([&](Event& event) { borrow_native(event, device); });
}

plugpu_event recorded_event(Stream& stream) {
  return EventTable::insert_with([&](Event& event) {
    borrow_native(event, stream.device);
    record(event, stream);
  });
}

plugpu_event timed_event(Device& device) {
  Event event;
  event.device = &device;
  call_on(device, "event_create", device.backend->table.event_create,
          std::uint32_t{PLUGPU_EVENT_TIMED}, &event.native);
  check_made(device, "event_create", event.native);
  return EventTable::insert(std::move(event));
}

plugpu_event shared_event(Device& device, std::shared_ptr<SharedEvent> shared) {
  Event event;
  borrow_native(event, device);
  event.shared = std::move(shared);
  return EventTable::insert(std::move(event));
}

void destroy_event(plugpu_event handle) {
  const Event event = EventTable::take(handle);
  if (event.is_timed() && is_running(*event.device)) {
    destroy_native(event);
  }
}

void record(Event& event, Stream& stream) {
  const Device& device = stream.device;
  if (event.device != &device) [[unlikely]] {
    fail(PLUGPU_WRONG_DEVICE, "cannot record an event of {} on a stream of {}",
         event.device->id.c_str(), device.id.c_str());
  }
  const Capture capture = capture_of(stream);
  if (capture == Capture::ours && event.shared == nullptr) [[unlikely]] {
    std::atomic_ref(event.serial_in_capture).store(record_in_capture(stream));
    return;
  }
  // First, so that other processes know of all that this one has waited for, even if it then exits.
  if (event.shared != nullptr) [[unlikely]] {
    event.shared->record(stream);
  }
  const StreamPosition last = stream.last_position();
  call_on(device, "event_record", device.backend->table.event_record, event.native, stream.native);
  event.outcome.store(outcome_of(stream));
  std::atomic_ref(event.record_number).store(stream.count_record(), std::memory_order_relaxed);
  std::atomic_ref(event.native_stream).store(stream.native, std::memory_order_relaxed);
  std::atomic_ref(event.position.number).store(last.number, std::memory_order_relaxed);
  std::atomic_ref(event.position.stream).store(last.stream, std::memory_order_release);
  std::atomic_ref(event.is_in_foreign_capture)
      .store(capture == Capture::foreign, std::memory_order_relaxed);
  std::atomic_ref(event.serial_in_capture).store(0, std::memory_order_release);
}

plugpu_native_event native_event(Event& event) {
  if (const std::uint64_t serial = serial_in_capture(event)) {
    return native_in_capture(serial);
  }
  if (!event.was_recorded()) {
    fail(PLUGPU_INVALID_STATE, "an event has no native handle until it is recorded");
  }
  return event.native;
}

void wait_for_event(Stream& stream, Event& event) {
  if (const std::uint64_t serial = serial_in_capture(event)) [[unlikely]] {
    wait_in_capture(stream, serial);
    return;
  }
  if (event.was_recorded() || event.shared != nullptr) {
    refuse_our_capture(stream, "waiting for an event from outside the capture");
  }
  if (is_recorded_elsewhere(event)) [[unlikely]] {
    event.shared->make_wait(stream);
    return;
  }
  if (!event.was_recorded()) {
    return;
  }
  const Outcome outcome = event.outcome.load();
  if (event.device == &stream.device) {
    // The program's capture is about to fork to the stream, and we look for one only if exposed.
    if (std::atomic_ref(event.is_in_foreign_capture).load() && stream.native != nullptr &&
        !stream.is_exposed()) [[unlikely]] {
      expose(stream);
    }
    stream.wait_for(event.native);
  } else if (event.device->backend == stream.device.backend) {
    wait_for_peer(stream, event);
  } else {
    wait_across_backends(stream, *event.device, event.native,
                         {position_of(event).stream, std::atomic_ref(event.record_number).load()});
  }
  depend_on(stream, outcome);
}

bool is_done(Event& event) {
  refuse_captured(event);
  if (is_recorded_elsewhere(event)) [[unlikely]] {
    return event.shared->is_done();
  }
  std::int32_t done = 1;
  if (event.was_recorded()) {
    call_on(*event.device, "event_query", event.device->backend->table.event_query, event.native,
            &done);
  }
  return done != 0;
}

void synchronize(Event& event) {
  refuse_captured(event);
  if (is_recorded_elsewhere(event)) [[unlikely]] {
    // A host function may own the event, and be destroyed meanwhile.
    std::shared_ptr(event.shared)->synchronize();
    return;
  }
  if (!event.was_recorded()) {
    return;
  }
  // A host function may own the event, and what it owns is destroyed during this call.
  Device& device = *event.device;
  const StreamPosition covered = position_of(event);
  plugpu_native_stream stream = std::atomic_ref(event.native_stream).load();
  const Outcome outcome = event.outcome.load();
  wait_and_clean_up(device, covered, [&] { wait_natively(event); });
  report_loss(outcome);
  report_kernel_failure(device, &stream);
  report_host_function_failure(device, covered);
}

double elapsed_milliseconds(Event& start, Event& end) {
  Device& device = *start.device;
  if (end.device != &device) {
    fail(PLUGPU_WRONG_DEVICE, "cannot measure from an event of {} to one of {}", device.id.c_str(),
         end.device->id.c_str());
  }
  if (!start.is_timed() || !end.is_timed()) {
    fail(PLUGPU_INVALID_ARGUMENT, "only timed events have a time. Create both as timed events.");
  }
  refuse_captured(start);
  refuse_captured(end);
  if (!start.was_recorded() || !end.was_recorded()) {
    fail(PLUGPU_INVALID_STATE, "an event has no time until it is recorded");
  }
  const Outcome outcome = Outcome::both(start.outcome.load(), end.outcome.load());
  double milliseconds = 0;
  wait_and_clean_up(device, position_of(end), [&] {
    wait_natively(start);
    wait_natively(end);
    if (!call_if_supported(device, "event_elapsed", device.backend->table.event_elapsed,
                           start.native, end.native, &milliseconds)) {
      fail(PLUGPU_UNSUPPORTED, "{} cannot time events", device.id.c_str());
    }
  });
  report_loss(outcome);
  return milliseconds;
}

}  // namespace plugpu::core
