#include "runtime/graph.hpp"

#include "api/objects.hpp"
#include "runtime/target.hpp"

using namespace plugpu::core;

plugpu_status plugpu_stream_begin_capture(plugpu_stream stream) {
  return entry(__func__, [&] { begin_capture(from_handle(stream)); });
}

plugpu_status plugpu_stream_end_capture(plugpu_stream stream, plugpu_graph* graph) {
  return entry(__func__, [&] {
    if (graph != nullptr) {
      *graph = GraphTable::insert(captured_graph(from_handle(stream)));
    } else {
      drop_capture(from_handle(stream));
    }
  });
}

plugpu_status plugpu_graph_update(plugpu_graph graph, plugpu_stream stream) {
  return entry(__func__, [&] {
    Stream& captured = from_handle(stream);
    if (GraphTable::find(graph) == nullptr) {
      drop_capture(captured);
    }
    update_graph(*GraphTable::at(graph), captured);
  });
}

plugpu_status plugpu_graph_native(plugpu_graph graph, void** native) {
  return entry(__func__, [&] {
    void*& result = required(native, "native");
    const Graph& record = *GraphTable::at(graph);
    running(*record.device->backend);
    result = native_graph(record);
  });
}

plugpu_status plugpu_stream_is_capturing(plugpu_stream stream, int32_t* capturing) {
  return entry(__func__, [&] {
    required(capturing, "capturing") = capture_of(from_handle(stream)) != Capture::none ? 1 : 0;
  });
}

plugpu_status plugpu_graph_launch(plugpu_graph graph) {
  return entry(__func__, [&] {
    Graph& record = *GraphTable::at(graph);
    running(*record.device->backend);
    launch_graph(record, current_stream(*record.device));
  });
}

plugpu_status plugpu_graph_destroy(plugpu_graph graph) {
  return release_entry(__func__, graph,
                       [](plugpu_graph one) { destroy_graph(GraphTable::take(one)); });
}
