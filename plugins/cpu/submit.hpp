#pragma once

#include <plugpu/abi/types.h>
#include <plugpu/sdk/error.hpp>

#include "streams.hpp"

namespace plugpu::cpu {

// For work that never blocks. The default stream does it at once if it can, so that the caller's
// own code is ordered with that stream.
template <typename Work>
void submit(std::int32_t device, plugpu_native_stream native, const Work& work) {
  Stream& stream = stream_of(device, native);
  if (native == nullptr && stream.run_if_idle(work)) {
    return;
  }
  try {
    stream.enqueue(work);
  } catch (const sdk::Error& error) {
    // A stream that cannot get a thread has nothing pending, so the caller can stand in for it.
    if (error.status() != PLUGPU_OUT_OF_MEMORY || !stream.run_if_idle(work)) {
      throw;
    }
  }
}

}  // namespace plugpu::cpu
