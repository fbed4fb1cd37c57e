// hipGraphExecUpdate pairs the nodes of two graphs by their place in a topological order. It does
// not compare their edges, and stops half way at a pair that it cannot update. So it is given only
// chains, which have one such order, and a failure is undone.

#include <algorithm>
#include <vector>

#include "hip/adapter.hpp"

namespace plugpu::hip {
namespace {

using cuda_hip::succeeded;

bool has_no_repeats(std::vector<hipGraphNode_t>& nodes) {
  std::sort(nodes.begin(), nodes.end());
  return std::adjacent_find(nodes.begin(), nodes.end()) == nodes.end();
}

bool is_chain(hipGraph_t graph) {
  const RuntimeCalls& runtime = Hip::runtime;
  std::size_t nodes = 0;
  std::size_t edges = 0;
  if (!succeeded<Hip>(runtime.graph_nodes(graph, nullptr, &nodes)) ||
      !succeeded<Hip>(runtime.graph_edges(graph, nullptr, nullptr, &edges)) || edges + 1 != nodes) {
    return false;
  }
  std::vector<hipGraphNode_t> from(edges);
  std::vector<hipGraphNode_t> to(edges);
  return edges == 0 ||
         (succeeded<Hip>(runtime.graph_edges(graph, from.data(), to.data(), &edges)) &&
          has_no_repeats(from) && has_no_repeats(to));
}

bool try_update(hipGraphExec_t executable, hipGraph_t graph) {
  hipGraphNode_t culprit = nullptr;
  hipGraphExecUpdateResult reason = hipGraphExecUpdateSuccess;
  return succeeded<Hip>(Hip::runtime.executable_update(executable, graph, &culprit, &reason));
}

}  // namespace

bool Hip::update_graph(hipGraphExec_t executable, hipGraph_t earlier, hipGraph_t later,
                       unsigned updates) {
  constexpr unsigned most_to_keep = 64;
  if (runtime.executable_update == nullptr || runtime.graph_nodes == nullptr ||
      runtime.graph_edges == nullptr ||
      (quirks.updates_keep_old_arguments && updates >= most_to_keep) || !is_chain(earlier) ||
      !is_chain(later)) {
    return false;
  }
  if (try_update(executable, later)) {
    return true;
  }
  try_update(executable, earlier);
  return false;
}

}  // namespace plugpu::hip
