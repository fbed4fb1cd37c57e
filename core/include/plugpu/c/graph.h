/* Graphs: work that is captured once and replayed. */
#ifndef PLUGPU_C_GRAPH_H
#define PLUGPU_C_GRAPH_H

#include <plugpu/c/handles.h>

PLUGPU_BEGIN_C

/* Waits for `stream`. From then on, work queued on it is kept and does not run. So is that of any
 * stream of the device that waits for an event which was recorded in the capture. What a replay
 * could not truly repeat fails with PLUGPU_INVALID_STATE and leaves the capture intact: random
 * draws, host functions, waits for other events, copies with pageable host memory or another
 * device, and waiting for the stream or its device. The default stream cannot be captured. */
PLUGPU_API plugpu_status plugpu_stream_begin_capture(plugpu_stream stream);

/* Ends the capture on all its streams, even on failure. `stream` is the one on which it began, and
 * must have waited for all work of the others. A null `graph` throws the work away. Allocations and
 * modules that the work uses stay valid as long as the graph, even if the program frees them. */
PLUGPU_API plugpu_status plugpu_stream_end_capture(plugpu_stream stream, plugpu_graph* graph);

/* Ends the capture of `stream` likewise, and makes its work that of `graph`, which is built again
 * only if the backend cannot change it. Launches that are queued keep the old work, and so does
 * the graph if this fails. */
PLUGPU_API plugpu_status plugpu_graph_update(plugpu_graph graph, plugpu_stream stream);

/* The CUgraphExec or hipGraphExec_t. It stays plugpu's, and an update may replace it. The program's
 * own launches of it must be done before the graph is updated or destroyed. */
PLUGPU_API plugpu_status plugpu_graph_native(plugpu_graph graph, void** native);

/* 1 or 0. It sees a capture that the program began through the vendor too. */
PLUGPU_API plugpu_status plugpu_stream_is_capturing(plugpu_stream stream, int32_t* capturing);

/* Queues the work on the current stream of the graph's device. One thread at a time for a graph. */
PLUGPU_API plugpu_status plugpu_graph_launch(plugpu_graph graph);

/* Does not block: launches that are queued still run. */
PLUGPU_API plugpu_status plugpu_graph_destroy(plugpu_graph graph);

PLUGPU_END_C

#endif
