#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include "rows.hpp"

namespace plugpu::bench {

// A stream on the first CUDA device and one on the first HIP device, current while the row runs.
class TwoVendors {
 public:
  StreamView cuda() const { return gpu_.stream; }
  StreamView hip() const { return hip_stream_; }

  // Compares the two loops, and says so if the HIP device is no AMD GPU.
  Samples compare(const Loop& ours, const Loop& peer) const {
    Samples samples = compare_times(ours, peer);
    if (is_forwarded_) {
      samples.note =
          "no AMD GPU: the HIP plugin ran over a stand-in that forwards to CUDA, so both ends are "
          "one NVIDIA GPU and a copy uses the two directions of its one link";
    }
    return samples;
  }

  // Without AMD's driver, loads the library that forwards HIP calls to CUDA. The HIP plugin prefers
  // a runtime that the process already holds.
  static bool load_hip_forwarder() {
#ifdef PLUGPU_BENCH_HIP_FORWARDER
    return access("/dev/kfd", F_OK) != 0 && dlopen(PLUGPU_BENCH_HIP_FORWARDER, RTLD_NOW) != nullptr;
#else
    return false;
#endif
  }

 private:
  OnGpu gpu_;
  bool is_forwarded_ = load_hip_forwarder();
  Stream hip_stream_{first_device_of("hip")};
  StreamGuard on_hip_stream_{hip_stream_};
};

}  // namespace plugpu::bench
