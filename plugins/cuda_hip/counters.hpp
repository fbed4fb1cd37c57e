#pragma once

#include <plugpu/sdk/once.hpp>

#include "cuda_hip/arrays.hpp"
#include "cuda_hip/streams.hpp"

namespace plugpu::cuda_hip {

template <Adapter V>
class Counters {
 public:
  static void counter_prepare(std::int32_t device) {
    counter_prepare_store(device);
    // Loading a module waits for every stream of the device, so it must come before any wait does.
    Arrays<V>::load_kernels(device, kernels::Set::basic);
  }

  static void counter_prepare_store(std::int32_t device) {
    if (!usable_[device].get([device] { return try_counters(device); })) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "streams here cannot wait for a value in host memory");
    }
  }

  static void counter_wait(std::int32_t device, plugpu_native_stream stream,
                           const std::uint64_t* counter, std::uint64_t value) {
    const OnStream<V> scope(device, stream);
    check<V>(V::wait_at_least(Native{stream}, mapped_address<V>(counter), value));
  }

  static void counter_store(std::int32_t device, plugpu_native_stream stream,
                            std::uint64_t* counter, std::uint64_t value) {
    const OnStream<V> scope(device, stream);
    check<V>(V::calls.write_value(Native{stream}, mapped_address<V>(counter), value, 0));
  }

 private:
  static bool try_counters(std::int32_t device) {
    if (V::calls.wait_value == nullptr || V::calls.write_value == nullptr ||
        attribute<V>(device, V::attributes.waits_for_values) == 0) {
      return false;
    }
    const OnDeviceBesideCaptures<V> scope(device);

    // HIP documents its wait for signal memory only. It takes any pinned memory unless
    // GPU_STREAMOPS_CP_WAIT is set, and the one way to know is to try a wait that is already over.
    // The stream reads the word at a time of its own, so that piece is not given back.
    const auto word = Scratch<V>::take(device);
    *static_cast<std::uint64_t*>(word.on_host) = 0;
    plugpu_native_stream stream = Streams<V>::stream_create(device, 0);
    const auto result = V::wait_at_least(Native{stream}, V::address(word.on_device), 0);
    const bool refused = result == code::invalid_value || status_of(result) == PLUGPU_UNSUPPORTED;
    Streams<V>::stream_destroy(device, stream);
    if (!succeeded<V>(result) && !refused) {
      check<V>(result);
    }
    return !refused;
  }

  static inline constinit PerDevice<V, sdk::Once<bool>> usable_;
};

}  // namespace plugpu::cuda_hip
