#include "simulator/capture.hpp"

#include <algorithm>
#include <utility>

#include "simulator/streams.hpp"

namespace standin {
namespace {

enum CaptureStatus { not_capturing, capturing, capture_broken };

thread_local CaptureMode thread_capture_mode = CaptureMode::global;

CaptureMode checked_mode(int mode) {
  require(mode >= 0 && mode <= static_cast<int>(CaptureMode::relaxed), Code::invalid_value,
          "there is no such capture mode");
  return static_cast<CaptureMode>(mode);
}

template <class Objection>
void break_captures(Code code, const char* broken_rule, Objection objects_to) {
  bool any = false;
  for (const auto& capture : machine().captures) {
    if (objects_to(*capture)) {
      capture->invalidated = true;
      any = true;
    }
  }
  require(!any, code, broken_rule);
}

bool concerns(const Capture& capture, const Context& context) {
  return rules().captures_span_devices || capture.origin->context == &context;
}

bool would_wait_for(const Stream& stream, const Capture& capture) {
  return &stream == stream.context->legacy_stream.get() && is_blocking(*capture.origin) &&
         concerns(capture, *stream.context);
}

bool has_unjoined_work(const Capture& capture) {
  const std::vector<Node>& nodes = machine().graphs.at(capture.graph)->nodes;
  Nodes followed = capture.origin->last_nodes;
  for (const Node& node : nodes) {
    followed.insert(node.after.begin(), node.after.end());
  }
  return followed.size() != nodes.size();
}

// Whether `waiter` is `awaited`, or has waited for it, directly or through other forks.
bool has_waited_for(const Capture& capture, const Stream* waiter, const Stream* awaited) {
  std::set<const Stream*> found{awaited};
  for (std::vector<const Stream*> open{awaited}; !open.empty();) {
    auto [next, end] = capture.waiting_forks.equal_range(open.back());
    for (open.pop_back(); next != end; ++next) {
      if (found.insert(next->second).second) {
        open.push_back(next->second);
      }
    }
  }
  return found.contains(waiter);
}

}  // namespace

void break_capture(Capture& capture, Code code, const char* broken_rule) {
  capture.invalidated = true;
  throw Refusal{code, broken_rule};
}

void refuse_if_captured(const Stream& stream) {
  if (stream.capture) {
    break_capture(*stream.capture, Code::capture_unsupported, "the stream is being captured");
  }
}

void refuse_if_captured(const Context& context) {
  break_captures(Code::capture_unsupported, "a stream of the device is being captured",
                 [&](const Capture& capture) { return concerns(capture, context); });
}

void refuse_implicit_capture(const Stream& stream) {
  break_captures(Code::capture_implicit, "the legacy stream would wait for a captured stream",
                 [&](const Capture& capture) { return would_wait_for(stream, capture); });
}

void refuse_if_any_captured() {
  break_captures(Code::capture_implicit, "a stream of the process is being captured",
                 [](const Capture& /*capture*/) { return true; });
}

void refuse_unsafe_call() {
  break_captures(
      Code::capture_unsupported, "the capture mode forbids this call", [](const Capture& capture) {
        if (thread_capture_mode == CaptureMode::relaxed || capture.mode == CaptureMode::relaxed) {
          return false;
        }
        return capture.thread == std::this_thread::get_id() ||
               (capture.mode == CaptureMode::global && thread_capture_mode == CaptureMode::global);
      });
}

void capture_work(Stream& stream, Work work) {
  require(!stream.capture->invalidated, Code::capture_invalidated);
  std::vector<Node>& nodes = machine().graphs.at(stream.capture->graph)->nodes;
  Nodes after = std::exchange(stream.last_nodes, {nodes.size()});
  nodes.push_back({std::move(work), std::move(after)});
}

void join_capture(const std::shared_ptr<Stream>& stream, const Event& event) {
  Capture& capture = *event.capture;
  require(!capture.ended, Code::invalid_value, "the event's capture has ended");
  if (stream == stream->context->legacy_stream) {
    break_capture(capture, Code::capture_implicit, "the legacy stream cannot join a capture");
  }
  if (stream->capture && stream->capture != event.capture) {
    break_capture(*stream->capture, Code::capture_isolation, "the event is of another capture");
  }
  if (stream.get() != capture.origin && !rules().forks_may_wait_in_a_circle) {
    if (has_waited_for(capture, event.captured_stream, stream.get())) {
      break_capture(capture, Code::invalid_value, "forks of a capture wait for each other");
    }
    capture.waiting_forks.emplace(event.captured_stream, stream.get());
  }
  if (!std::exchange(stream->capture, event.capture)) {
    capture.streams.push_back(stream);
  }
  stream->last_nodes.insert(event.last_nodes.begin(), event.last_nodes.end());
}

std::shared_ptr<Capture> close_capture(const Stream& origin) {
  std::shared_ptr<Capture> capture = origin.capture;
  capture->ended = true;
  std::erase(machine().captures, capture);
  for (const auto& stream : std::exchange(capture->streams, {})) {
    stream->capture = nullptr;
    stream->last_nodes.clear();
  }
  return capture;
}

void begin_capture(void* stream, int mode) {
  const std::shared_ptr<Stream> origin = stream_at(stream);
  require(origin != origin->context->legacy_stream, Code::capture_unsupported,
          "the legacy stream cannot be captured");
  require(!origin->capture || origin->capture->ended, Code::illegal_state,
          "the stream is being captured already");
  const CaptureMode checked = checked_mode(mode);
  auto graph = std::make_shared<Graph>();
  graph->context = origin->context;
  origin->capture = std::make_shared<Capture>(Capture{.mode = checked,
                                                      .thread = std::this_thread::get_id(),
                                                      .origin = origin.get(),
                                                      .graph = machine().graphs.add(graph),
                                                      .streams = {origin}});
  machine().captures.push_back(origin->capture);
}

void end_capture(void* stream, Out<void*> graph) {
  const std::shared_ptr<Stream> origin = any_stream_at(stream);
  require(origin->capture && !origin->capture->ended, Code::illegal_state,
          "the stream is not being captured");
  require(origin->capture->origin == origin.get(), Code::capture_unmatched,
          "the capture began on another stream");
  const char* const unjoined = "a fork of the capture was not joined";
  const bool is_unjoined = !origin->capture->invalidated && has_unjoined_work(*origin->capture);
  require(!is_unjoined || rules().unjoined_capture_ends, Code::capture_unjoined, unjoined);
  const std::shared_ptr<Capture> capture = close_capture(*origin);
  const bool right_thread =
      capture->mode == CaptureMode::relaxed || capture->thread == std::this_thread::get_id();
  if (capture->invalidated || is_unjoined || !right_thread || origin->context->fault != Code::ok) {
    machine().graphs.take(capture->graph);
    graph.set_if_wanted(nullptr);
    if (capture->invalidated && rules().broken_capture_outlasts_its_end) {
      origin->capture = capture;
    }
    usable(*origin->context);
    require(right_thread, Code::capture_wrong_thread, "the capture began on another thread");
    require(!is_unjoined, Code::capture_unjoined, unjoined);
    throw Refusal{Code::capture_invalidated};
  }
  graph.set(capture->graph);
}

void capture_status(void* stream, Out<int> status) {
  const std::shared_ptr<Stream> asked = stream_at(stream);
  for (const auto& other : machine().captures) {
    require(!rules().legacy_status_tells_of_captures || !would_wait_for(*asked, *other),
            Code::capture_implicit);
  }
  if (const std::shared_ptr<Capture> capture = asked->capture) {
    status.set(capture->invalidated ? capture_broken : capturing);
  } else {
    status.set(not_capturing);
  }
}

void capture_info(void* stream, Out<int> status, Out<std::uint64_t> id, Out<void*> graph,
                  Out<void*> dependencies, Out<std::size_t> dependency_count) {
  capture_status(stream, status);
  dependencies.set_if_wanted(nullptr);
  dependency_count.set_if_wanted(0);
  if (const std::shared_ptr<Capture> capture = stream_at(stream)->capture) {
    id.set_if_wanted(Address(capture->graph).value);
    graph.set_if_wanted(capture->graph);
  }
}

void exchange_capture_mode(void* mode) {
  int wanted = 0;
  std::memcpy(&wanted, mode, sizeof wanted);
  const CaptureMode checked = checked_mode(wanted);
  std::memcpy(mode, &thread_capture_mode, sizeof wanted);
  thread_capture_mode = checked;
}

}  // namespace standin
