#pragma once

#include <memory>

#include "runtime/graph_resource.hpp"

// Capturing a stream, and keeping alive what the captured work uses.
namespace plugpu::core {

void begin_capture(Stream& stream);

// Whether a capture of ours began on the stream, and the same as a demand.
bool is_capture_origin(const Stream& stream);
void require_capture_origin(const Stream& stream);

// Gives the plugin's graph, and moves what it needs into `resources`. That graph may be `earlier`,
// updated, unless that is null.
void* end_capture(Stream& stream, void* earlier, GraphResources& resources);

// Whether this thread began a capture of ours that has not ended.
bool is_capturing_here();

// Keeps `resource` for the graph that is being captured; once for each `key` if the graph is ours.
// False if the capture is foreign and the plugin cannot tell when its graph dies.
bool keep_for_graph(Stream& stream, const void* key,
                    const std::shared_ptr<GraphResource>& resource);

// Always false in a foreign capture.
bool is_kept_for_graph(const Stream& stream, const void* key);

}  // namespace plugpu::core
