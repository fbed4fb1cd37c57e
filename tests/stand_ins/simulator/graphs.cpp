#include "simulator/graphs.hpp"

#include <queue>

#include "simulator/capture.hpp"
#include "simulator/dispatch.hpp"
#include "simulator/engine.hpp"
#include "simulator/streams.hpp"

namespace standin {
namespace {

constexpr unsigned no_destructor_sync_flag = 1;
constexpr unsigned move_reference_flag = 1;

// Of the nodes that are ready the newest goes first, so that one which lacks an edge is early.
std::vector<std::size_t> running_order(const std::vector<Node>& nodes) {
  std::vector<std::size_t> missing(nodes.size());
  std::vector<Nodes> followers(nodes.size());
  std::priority_queue<std::size_t> ready;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    missing[node] = nodes[node].after.size();
    for (const std::size_t earlier : nodes[node].after) {
      followers[earlier].insert(node);
    }
    if (missing[node] == 0) {
      ready.push(node);
    }
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t follower : followers[order.back()]) {
      if (--missing[follower] == 0) {
        ready.push(follower);
      }
    }
  }
  return order;
}

}  // namespace

void graph_nodes(void* graph, void* nodes, std::size_t* count) {
  require(nodes == nullptr, Code::not_supported);
  *count = machine().graphs.at(graph)->nodes.size();
}

// A node's handle is its place, counted from 1.
void graph_edges(void* graph, void* from, void* to, std::size_t* count) {
  const std::vector<Node>& nodes = machine().graphs.at(graph)->nodes;
  std::size_t edges = 0;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::size_t earlier : nodes[node].after) {
      if (from != nullptr && edges < *count) {
        static_cast<void**>(from)[edges] = Address(earlier + 1).pointer();
        static_cast<void**>(to)[edges] = Address(node + 1).pointer();
      }
      ++edges;
    }
  }
  *count = edges;
}

void graph_instantiate(Out<void*> executable, void* graph, unsigned long long /*flags*/) {
  const Graph& source = *machine().graphs.at(graph);
  require(source.context == &usable(current_context()), Code::invalid_value,
          "the graph is not of the current context");
  auto made = std::make_shared<Graph>(source);
  if (!rules().executable_keeps_user_objects) {
    made->objects.clear();
  }
  executable.set(machine().executables.add(made));
}

void executable_update(void* executable, void* graph, void* details) {
  require(details != nullptr, Code::invalid_value, "an output is null");
  const Graph& source = *machine().graphs.at(graph);
  Graph& target = *machine().executables.at(executable);
  require(source.nodes.size() == target.nodes.size(), Code::graph_update_failed);
  for (std::size_t node = 0; node < source.nodes.size(); ++node) {
    require(!rules().update_compares_edges || source.nodes[node].after == target.nodes[node].after,
            Code::graph_update_failed);
  }
  for (std::size_t node = 0; node < source.nodes.size(); ++node) {
    target.nodes[node].work = source.nodes[node].work;
  }
}

void graph_launch(void* executable, void* stream) {
  const std::shared_ptr<Graph> graph = machine().executables.at(executable);
  const std::shared_ptr<Stream> target = current_stream_at(stream);
  refuse_if_captured(*target);
  if (graph->last_launch) {
    submit(target, {.after = {graph->last_launch}});
  }
  for (const std::size_t node : running_order(graph->nodes)) {
    submit(target, graph->nodes[node].work);
  }
  // A launch that is queued keeps the graph's user objects alive.
  graph->last_launch = submit(target, {.run = [graph] {}});
}

void graph_destroy(void* graph) {
  machine().graphs.take(graph);
}

void executable_destroy(void* executable) {
  machine().executables.take(executable);
}

void user_object_create(Out<void*> object, void* user, void (*destroy)(void*), unsigned references,
                        unsigned flags) {
  require(flags == no_destructor_sync_flag, Code::invalid_value, "the one flag is required");
  require(references == 1, Code::not_supported);
  object.set(machine().user_objects.add(UserObject(user, [destroy](void* state) {
    std::thread([=] {
      become_callback_thread();
      destroy(state);
    }).detach();
  })));
}

void user_object_release(void* object, unsigned references) {
  require(references == 1, Code::not_supported);
  machine().user_objects.take(object);
}

void graph_retain_user_object(void* graph, void* object, unsigned references, unsigned flags) {
  machine().graphs.at(graph)->objects.push_back(machine().user_objects.at(object));
  if (flags == move_reference_flag) {
    user_object_release(object, references);
  }
}

}  // namespace standin
