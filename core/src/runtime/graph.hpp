#pragma once

#include <memory>
#include <vector>

#include "runtime/capture.hpp"
#include "runtime/handle_table.hpp"
#include "runtime/stream_set.hpp"

namespace plugpu::core {

struct Graph {
  Device* device = nullptr;
  void* native = nullptr;
  GraphResources resources;
  StreamSet launched_on;
  StreamSet known_to_resources;  // Those of them since the latest update.
  std::vector<Device*> peers;    // Whose memory its kernels use. Each is a key of `resources`.
};

using GraphTable = HandleTable<plugpu_graph, std::unique_ptr<Graph>, HandleKind::graph>;

// Each of these three ends the capture that began on `stream`, even if it throws.
std::unique_ptr<Graph> captured_graph(Stream& stream);
void update_graph(Graph& graph, Stream& stream);
void drop_capture(Stream& stream);

void* native_graph(const Graph& graph);
void launch_graph(Graph& graph, Stream& stream);
void destroy_graph(std::unique_ptr<Graph> graph);

}  // namespace plugpu::core
