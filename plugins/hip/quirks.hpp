#pragma once

#include <compare>

namespace plugpu::hip {

struct Release {
  int major = 0;
  int minor = 0;

  // HIP writes version 6.3.42134 as 60342134.
  static constexpr Release of(int version) {
    return {version / 10'000'000, version / 100'000 % 100};
  }

  constexpr auto operator<=>(const Release&) const = default;
};

// How a runtime differs from CUDA's driver, where that depends on its release. No other code asks
// for the release to decide what a call does. The names in brackets are of AMD's source.
struct Quirks {
  // A kernel that is launched on a captured stream runs at once [hipModuleLaunchKernel].
  bool captures_no_kernels = false;
  // With XNACK on, a copy with ordinary host memory is only queued [GetArenaMemObj].
  bool copies_in_place_with_xnack = false;
  // See Note [Events and their streams].
  bool events_read_their_stream = false;
  bool waits_read_freed_streams = false;
  // A user object is released with its graph, while the executable form still runs [Graph::clone].
  bool releases_user_objects_early = false;
  // Each update of a graph takes more memory for its kernels' arguments [UpdateAQLPacket].
  bool updates_keep_old_arguments = false;
  // Waiting for a device breaks every capture of the process [CHECK_SUPPORTED_DURING_CAPTURE]. So
  // does the hipMemset in hipblasCreate on some GPUs, which then ends the process.
  bool captures_span_devices = false;
  // Synchronizing the default stream waits for non-blocking streams too [hipStreamSynchronize].
  bool default_stream_waits_for_all = false;
  // hipErrorNotReady becomes the thread's last error [HIP_RETURN].
  bool records_not_ready = false;
  // The calls for virtual memory exist, but do nothing or cannot export [hip_vm.cpp].
  bool virtual_memory_is_unfinished = false;
  // After a fault every call fails, on every device, with a number that may mean something else too
  // [HIP_INIT_API]. Earlier releases end the process.
  bool fault_fails_every_call = false;

  static constexpr Quirks of(Release release) {
    const auto before = [release](int major, int minor) { return release < Release{major, minor}; };
    return {
        .captures_no_kernels = before(5, 3),
        .copies_in_place_with_xnack = before(5, 7),
        .events_read_their_stream = !before(5, 7),
        .waits_read_freed_streams = !before(5, 7) && before(6, 2),
        .releases_user_objects_early = before(6, 2),
        .updates_keep_old_arguments = !before(6, 2),
        .captures_span_devices = !before(6, 2),
        .default_stream_waits_for_all = !before(6, 3) && before(7, 0),
        .records_not_ready = before(7, 0),
        .virtual_memory_is_unfinished = before(6, 2),
        .fault_fails_every_call = !before(7, 0),
    };
  }
};

}  // namespace plugpu::hip
