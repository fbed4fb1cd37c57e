#pragma once

#include <memory>
#include <vector>

#include "runtime/handle_table.hpp"
#include "runtime/stream.hpp"

namespace plugpu::core {

struct Graph {
  Device* device = nullptr;
  void* native = nullptr;
  GraphResources resources;
  std::vector<std::shared_ptr<Stream>> launched_on;
};

using GraphTable = HandleTable<plugpu_graph, std::unique_ptr<Graph>, HandleKind::graph>;

std::unique_ptr<Graph> end_capture(Stream& stream);
void launch_graph(Graph& graph, Stream& stream);
void destroy_graph(std::unique_ptr<Graph> graph);

}  // namespace plugpu::core
