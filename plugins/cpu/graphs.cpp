#include "graphs.hpp"

#include <plugpu/sdk/error.hpp>

#include <memory>
#include <utility>
#include <vector>

#include "event.hpp"
#include "streams.hpp"
#include "submit.hpp"

namespace plugpu::cpu {
namespace {

// A queued launch shares them, and so keeps its work through an update.
using SharedTasks = std::shared_ptr<const std::vector<Task>>;

struct Graph {
  SharedTasks tasks;
  Event last_launch{0};  // Launches share the graph's temporaries, so they take turns, as on CUDA.
};

SharedTasks end_recording(Stream& origin) {
  const std::shared_ptr<Recording> recording = origin.recording();
  if (recording == nullptr) {
    throw sdk::Error(PLUGPU_INVALID_STATE, "the stream is not being captured");
  }
  Recording::Contents contents = recording->end();
  for (Stream* stream : contents.streams) {
    stream->leave_capture();
  }
  return std::make_shared<const std::vector<Task>>(std::move(contents.tasks));
}

}  // namespace

void Graphs::graph_begin_capture(Index device, NativeStream stream) {
  stream_of(device, stream).enter_capture(std::make_shared<Recording>());
}

void* Graphs::graph_end_capture(Index device, NativeStream stream) {
  SharedTasks tasks = end_recording(stream_of(device, stream));
  return new Graph{std::move(tasks)};
}

void* Graphs::graph_update(Index device, NativeStream stream, void* earlier) {
  static_cast<Graph*>(earlier)->tasks = end_recording(stream_of(device, stream));
  return earlier;
}

void Graphs::graph_launch(Index device, NativeStream stream, void* graph) {
  Graph& launched = *static_cast<Graph*>(graph);
  Stream& queue = stream_of(device, stream);
  launched.last_launch.make_wait(queue);
  submit(device, stream, [tasks = launched.tasks] {
    for (const Task& task : *tasks) {
      task();
    }
  });
  launched.last_launch.record(queue);
}

void Graphs::graph_destroy(Index /*device*/, void* graph) noexcept {
  delete static_cast<Graph*>(graph);
}

std::int32_t Graphs::graph_is_capturing(Index device, NativeStream stream) noexcept {
  return stream_of(device, stream).is_captured() ? 1 : 0;
}

}  // namespace plugpu::cpu
