// What each release of ROCm does. The names are of its source: github.com/ROCm/clr, and ROCm/hipamd
// before 5.6.

#include "simulator/rules.hpp"

#include "hip/release.hpp"

const standin::Rules& standin::rules() {
  using hip::is_at_least;
  static const Rules amd{
      .legacy_work_breaks_captures = false,                  // STREAM_CAPTURE
      .legacy_callback_breaks_captures = is_at_least(7, 0),  // hipStreamAddCallback_common
      .legacy_status_tells_of_captures = is_at_least(5, 5),  // hipStreamIsCapturing_common
      .captures_span_devices = is_at_least(6, 2),            // CHECK_SUPPORTED_DURING_CAPTURE
      .captures_launches = is_at_least(5, 3),                // hipModuleLaunchKernel
      .broken_capture_outlasts_its_end = true,               // hipStreamEndCapture_common
      .executable_keeps_user_objects = is_at_least(6, 2),    // Graph::clone
      .blas_handle_breaks_captures = is_at_least(6, 2),      // CHECK_STREAM_CAPTURING
      .unjoined_capture_ends = false,                        // hipStreamEndCapture_common
      .forks_may_wait_in_a_circle = false,                   // Stream::EndCapture
      .update_compares_edges = false,                        // hipGraphExecUpdate
      .thread_end_waits_for_its_streams = true,              // HostQueue::terminate

      .event_query_reads_stream = is_at_least(6, 2),        // ihipEventQuery
      .event_synchronize_reads_stream = is_at_least(5, 7),  // hipEventSynchronize
      .event_wait_reads_stream = is_at_least(5, 7),         // hipStreamWaitEvent_common
      .event_wait_notices_destroyed_stream = is_at_least(6, 2),

      .large_grid = is_at_least(7, 0) ? Rules::LargeGrid::truncated : Rules::LargeGrid::refused,
      .past_launch_bounds = Code::launch_failed,  // ihipLaunchKernel_validate

      .legacy_synchronize_waits_for_device = is_at_least(6, 3) && !is_at_least(6, 4),
      .releasing_waits_for_device = false,  // hipModuleUnload, ihipHostUnregister
      .copies_in_place = hip::has_xnack() && !is_at_least(5, 7),  // GetArenaMemObj
      .past_pinning_limit = Code::invalid_value,                  // ihipHostRegister
      .registers_read_only = false,
      .refuses_second_registration = false,

      .page_granularity = 4096,                       // Device::virtualAlloc
      .unmaps_many_mappings = is_at_least(7, 0),      // hipMemUnmap
      .imports_through_pointer = !is_at_least(7, 1),  // ImportShareableHSAHandle

      // Earlier releases end the process, which would leave a test nothing to look at.
      .fault_spans_devices = is_at_least(7, 0),       // IsGPUInError
      .callback_hears_of_fault = !is_at_least(7, 0),  // StreamAddCallback
  };
  return amd;
}
