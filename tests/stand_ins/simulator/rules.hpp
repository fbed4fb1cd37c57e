#pragma once

#include <cstddef>

#include "simulator/code.hpp"

namespace standin {

// Where the vendors differ, or one's versions do. The defaults are CUDA's.
struct Rules {
  // While a blocking stream is captured, these uses of the legacy stream break the capture.
  bool legacy_work_breaks_captures = true;
  bool legacy_callback_breaks_captures = true;
  // Asking whether the legacy stream is captured then fails, and breaks nothing.
  bool legacy_status_tells_of_captures = true;
  // What concerns the captures of a device concerns those of every other device too.
  bool captures_span_devices = false;
  // Otherwise a launch on a captured stream runs at once.
  bool captures_launches = true;
  bool broken_capture_outlasts_its_end = false;
  bool executable_keeps_user_objects = true;
  bool blas_handle_breaks_captures = false;
  bool unjoined_capture_ends = true;
  // Otherwise ending the capture overflows the stack.
  bool forks_may_wait_in_a_circle = true;
  // Otherwise it only counts the nodes.
  bool update_compares_edges = true;
  bool thread_end_waits_for_its_streams = false;

  // These calls read the stream on which the event was recorded, even if it is gone, and mistake a
  // capture that began there later for the event's own.
  bool event_query_reads_stream = false;
  bool event_synchronize_reads_stream = false;
  bool event_wait_reads_stream = false;
  // A wait for an event whose stream is gone does nothing, and reads nothing.
  bool event_wait_notices_destroyed_stream = false;

  enum class LargeGrid { runs, refused, truncated };  // 2^32 threads or more along an axis.
  LargeGrid large_grid = LargeGrid::runs;
  Code past_launch_bounds = Code::invalid_value;

  bool legacy_synchronize_waits_for_device = false;
  // Unloading a module, or unregistering host memory.
  bool releasing_waits_for_device = true;
  // A copy with pageable host memory is only queued.
  bool copies_in_place = false;
  Code past_pinning_limit = Code::out_of_memory;
  // Otherwise there is no flag for it, and read-only pages cannot be registered.
  bool registers_read_only = true;
  bool refuses_second_registration = true;

  // Of virtual memory. A reserved range is aligned no better, whatever is asked for.
  std::size_t page_granularity = std::size_t{2} << 20;
  bool unmaps_many_mappings = true;
  // Otherwise the pointer is the file descriptor itself.
  bool imports_through_pointer = false;

  bool fault_spans_devices = false;
  // Otherwise a callback gets success, and runs after a fault only if its stream is being awaited.
  bool callback_hears_of_fault = true;
};

const Rules& rules();

}  // namespace standin
