#include "runtime/graph.hpp"

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "runtime/capture_forks.hpp"
#include "runtime/deferred_release.hpp"
#include "runtime/late_failures.hpp"
#include "runtime/peer_wait.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {
namespace {

Graph graph_of_capture(Stream& stream, void* earlier) {
  Graph graph;
  graph.device = &stream.device;
  graph.native = end_capture(stream, earlier, graph.resources);
  for (Device& peer : stream.device.backend->devices) {
    if (graph.resources.contains(&peer)) {
      graph.peers.push_back(&peer);
    }
  }
  return graph;
}

void destroy_after_launches(Graph graph) {
  Device& device = *graph.device;
  if (!is_running(device)) {
    return;
  }
  const auto destroy = [&device, native = graph.native] {
    call_on(device, "graph_destroy", device.backend->ext.graph.destroy, native);
  };
  release_after(fences_on(graph.launched_on.all()),
                {.where = Release::outside_captures, .device = &device, .run = destroy});
  graph = {};  // Each resource knows the streams that it must outlast.
  release_some(Release::outside_captures);
}

void drop_capture_quietly(Stream& stream) noexcept {
  attempt(PLUGPU_LOG_DEBUG, "dropping a capture", [&] { drop_capture(stream); });
}

void require_joined(Stream& stream) {
  require_capture_origin(stream);
  if (!has_joined_forks(stream)) {
    drop_capture_quietly(stream);
    fail(PLUGPU_INVALID_STATE,
         "the capture on {} forked to a stream and did not join it. After that stream's last work, "
         "record an event there, and make the stream on which the capture began wait for it.",
         stream.device.id.c_str());
  }
}

}  // namespace

std::unique_ptr<Graph> captured_graph(Stream& stream) {
  require_joined(stream);
  return std::make_unique<Graph>(graph_of_capture(stream, nullptr));
}

void update_graph(Graph& graph, Stream& stream) {
  require_joined(stream);
  if (graph.device != &stream.device) {
    drop_capture_quietly(stream);
    fail(PLUGPU_WRONG_DEVICE, "cannot update a graph of {} from a capture on {}",
         graph.device->id.c_str(), stream.device.id.c_str());
  }
  Graph earlier = std::exchange(graph, graph_of_capture(stream, graph.native));
  if (earlier.native == graph.native) {
    graph.launched_on = std::move(earlier.launched_on);
  } else {
    attempt(PLUGPU_LOG_WARNING, "destroying a graph",
            [&] { destroy_after_launches(std::move(earlier)); });
  }
}

void drop_capture(Stream& stream) {
  require_capture_origin(stream);
  destroy_after_launches(graph_of_capture(stream, nullptr));
}

void* native_graph(const Graph& graph) {
  void* native = nullptr;
  return call_if_supported(*graph.device, "graph_native", graph.device->backend->ext.graph.native,
                           graph.native, &native)
             ? native
             : graph.native;
}

void launch_graph(Graph& graph, Stream& stream) {
  Target(stream).refuse_capture("launching a graph");
  // A resource forgets an adopted stream that was let go and has finished.
  if (!graph.known_to_resources.contains(stream) || stream.was_reopened()) {
    for (const auto& [key, resource] : graph.resources) {
      resource->launched_on(stream);
    }
    Streams unsure;
    graph.launched_on.add(stream, unsure);
    graph.known_to_resources.add(stream, unsure);
    refresh_all(unsure);
  }
  call_on(stream.device, "graph_launch", stream.device.backend->ext.graph.launch, stream.native,
          graph.native);
  if (Outcome::any_was_pending()) {
    for (const auto& [key, resource] : graph.resources) {
      depend_on(stream, resource->contents());
    }
  }
  for (Device* peer : graph.peers) {
    depend_on(stream, outcome_of_peer(stream, *peer));
  }
}

void destroy_graph(std::unique_ptr<Graph> graph) {
  destroy_after_launches(std::move(*graph));
}

}  // namespace plugpu::core
