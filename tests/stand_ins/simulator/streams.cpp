#include "simulator/streams.hpp"

#include <algorithm>

#include "simulator/capture.hpp"
#include "simulator/dispatch.hpp"
#include "simulator/engine.hpp"

namespace standin {
namespace {

constexpr unsigned non_blocking_flag = 1;
constexpr unsigned untimed_flag = 2;
constexpr std::uintptr_t legacy_alias = 1;
constexpr std::uintptr_t per_thread_alias = 2;

thread_local bool has_thread_ended = false;

struct PerThreadStreams {
  ~PerThreadStreams() {
    has_thread_ended = true;
    if (rules().thread_end_waits_for_its_streams) {
      dispatch("the end of a thread", [&] {
        for (const auto& [context, stream] : by_context) {
          await(tail(*stream));
        }
      });
    }
  }

  std::map<const Context*, std::shared_ptr<Stream>> by_context;
};

std::shared_ptr<Stream> per_thread_stream(Context& context) {
  require(!has_thread_ended, Code::invalid_handle, "the thread's streams have been destroyed");
  thread_local PerThreadStreams streams;
  std::shared_ptr<Stream>& stream = streams.by_context[&context];
  if (!stream) {
    stream = std::make_shared<Stream>();
    stream->context = &context;
  }
  return stream;
}

std::shared_ptr<Stream> observed_stream(void* handle) {
  std::shared_ptr<Stream> stream = stream_at(handle);
  refuse_if_captured(*stream);
  if (rules().legacy_work_breaks_captures) {
    refuse_implicit_capture(*stream);
  }
  refuse_unsafe_call();
  return stream;
}

std::shared_ptr<Event> observed_event(void* handle) {
  std::shared_ptr<Event> event = machine().events.at(handle);
  usable(*event->context);
  if (event->capture) {
    break_capture(*event->capture, Code::captured_event, "the event was recorded in a capture");
  }
  refuse_unsafe_call();
  return event;
}

// The capture that began on an event's stream after the event was recorded there, if any.
Capture* later_capture(const Event& event) {
  if (event.stream == nullptr || event.capture) {
    return nullptr;
  }
  require(machine().streams.has(event.stream), Code::invalid_handle,
          "this reads the event's stream, which has been freed");
  Capture* capture = machine().streams.at(event.stream)->capture.get();
  return capture != nullptr && !capture->invalidated ? capture : nullptr;
}

void refuse_later_capture(const Event& event) {
  if (Capture* capture = later_capture(event)) {
    break_capture(*capture, Code::captured_event, "the event's stream is being captured");
  }
}

}  // namespace

bool is_blocking(const Stream& stream) {
  return (stream.flags & non_blocking_flag) == 0;
}

std::shared_ptr<Stream> any_stream_at(void* handle) {
  const std::uintptr_t number = Address(handle).value;
  if (handle == nullptr || number == legacy_alias) {
    return current_context().legacy_stream;
  }
  return number == per_thread_alias ? per_thread_stream(current_context())
                                    : machine().streams.at(handle);
}

std::shared_ptr<Stream> stream_at(void* handle) {
  if (Address(handle).value <= per_thread_alias) {
    usable(current_context());
  }
  std::shared_ptr<Stream> stream = any_stream_at(handle);
  usable(*stream->context);
  return stream;
}

std::shared_ptr<Stream> current_stream_at(void* handle) {
  std::shared_ptr<Stream> stream = stream_at(handle);
  require(stream->context == &current_context(), Code::invalid_handle,
          "the stream is not of the current context");
  return stream;
}

void stream_create(Out<void*> stream, unsigned flags, int priority) {
  require(flags <= non_blocking_flag, Code::invalid_value, "unknown flags");
  auto made = std::make_shared<Stream>();
  made->context = &usable(current_context());
  made->flags = flags;
  made->priority = std::clamp(priority, vendor().greatest_priority, vendor().least_priority);
  assign_hardware_queue(*made);
  stream.set(machine().streams.add(made));
}

void stream_destroy(void* stream) {
  const std::shared_ptr<Stream> taken = machine().streams.take(stream);
  if (taken->capture && !taken->capture->ended && taken->capture->origin == taken.get()) {
    machine().graphs.take(close_capture(*taken)->graph);
  }
  usable(*taken->context);
}

void stream_query(void* stream) {
  require(observed_stream(stream)->queue.empty(), Code::not_ready);
}

void stream_synchronize(void* stream) {
  const std::shared_ptr<Stream> found = observed_stream(stream);
  if (stream == nullptr && rules().legacy_synchronize_waits_for_device) {
    await(*found->context);
  }
  await(tail(*found));
  usable(*found->context);
}

void stream_wait_event(void* stream, void* event, unsigned flags) {
  require(flags == 0, Code::invalid_value, "unknown flags");
  const std::shared_ptr<Stream> waiter = stream_at(stream);
  const Event& awaited = *machine().events.at(event);
  usable(*awaited.context);
  if (rules().event_wait_notices_destroyed_stream && awaited.stream != nullptr &&
      !machine().streams.has(awaited.stream)) {
    return;
  }
  require(!rules().event_wait_reads_stream || later_capture(awaited) == nullptr,
          Code::capture_isolation);
  if (awaited.capture) {
    join_capture(waiter, awaited);
  } else if (awaited.marker && waiter->capture) {
    break_capture(*waiter->capture, Code::capture_isolation, "the event is outside the capture");
  } else if (awaited.marker) {
    submit(waiter, {.after = {awaited.marker}});
  }
}

void stream_get_priority(void* stream, Out<int> priority) {
  priority.set(stream_at(stream)->priority);
}

void stream_priority_range(Out<int> least, Out<int> greatest) {
  least.set_if_wanted(vendor().least_priority);
  greatest.set_if_wanted(vendor().greatest_priority);
}

void stream_add_callback(void* stream, std::function<void(Code)> callback) {
  const std::shared_ptr<Stream> found = stream_at(stream);
  refuse_if_captured(*found);
  submit(found, {.callback = std::move(callback)});
}

void event_create(Out<void*> event, unsigned flags) {
  auto made = std::make_shared<Event>();
  made->context = &usable(current_context());
  made->flags = flags;
  event.set(machine().events.add(made));
}

void event_destroy(void* event) {
  usable(*machine().events.take(event)->context);
}

void event_record(void* event, void* stream) {
  Event& recorded = *machine().events.at(event);
  const std::shared_ptr<Stream> found = stream_at(stream);
  require(recorded.context == found->context, Code::invalid_handle,
          "the event and the stream are of different contexts");
  require(!found->capture || !found->capture->invalidated, Code::capture_invalidated);
  recorded.marker = found->capture ? nullptr : submit(found, {});
  recorded.capture = found->capture;
  recorded.last_nodes = found->last_nodes;
  recorded.captured_stream = found.get();
  recorded.stream = machine().streams.has(stream) ? stream : nullptr;
}

void event_query(void* event) {
  const std::shared_ptr<Event> found = observed_event(event);
  if (rules().event_query_reads_stream) {
    refuse_later_capture(*found);
  }
  require(!found->marker || found->marker->done, Code::not_ready);
}

void event_synchronize(void* event) {
  const std::shared_ptr<Event> found = observed_event(event);
  if (rules().event_synchronize_reads_stream) {
    refuse_later_capture(*found);
  }
  await(found->marker);
  usable(*found->context);
}

void event_elapsed(Out<float> milliseconds, void* start, void* end) {
  const auto time_of = [](void* handle) {
    const std::shared_ptr<Event> event = observed_event(handle);
    require(event->marker && (event->flags & untimed_flag) == 0, Code::invalid_handle,
            "the event is untimed or was never recorded");
    require(event->marker->done, Code::not_ready);
    return event->marker->time;
  };
  milliseconds.set(std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count());
}

void context_synchronize() {
  Context& context = usable(current_context());
  refuse_if_captured(context);
  await(context);
  usable(context);
}

}  // namespace standin
