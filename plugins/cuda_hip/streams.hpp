#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda_hip/per_device.hpp"
#include "cuda_hip/scopes.hpp"
#include "cuda_hip/thread_end.hpp"

namespace plugpu::cuda_hip {

// Streams and host functions. A vendor's priorities are the negatives of ours.
template <Adapter V>
class Streams {
 public:
  static void device_synchronize(std::int32_t device) {
    if (V::is_active(device)) {
      const OnDeviceBesideCaptures<V> scope(device);
      refuse_beside_blocking_capture<V>();
      check<V>(V::calls.synchronize());
      destroy_idle_streams(device, SIZE_MAX);
      V::destroy_spare_streams(device);
    }
  }

  static plugpu_native_stream stream_create(std::int32_t device, std::int32_t priority) {
    const OnDeviceBesideCaptures<V> scope(device);
    destroy_idle_streams(device, few_streams);
    typename V::Stream stream = nullptr;
    check<V>(V::calls.stream_create(&stream, V::flags.non_blocking_stream, -priority));
    return stream;
  }

  // HIP's destroy waits for the stream's work, and so does CUDA's under compute-sanitizer. A busy
  // stream is therefore destroyed by a later call that finds it idle.
  static void stream_destroy(std::int32_t device, plugpu_native_stream stream) {
    const OnDeviceBesideCaptures<V> scope(device);
    destroy_idle_streams(device, few_streams);
    destroy_or_drain(device, stream);
  }

  static std::int32_t stream_query(std::int32_t device, plugpu_native_stream stream) {
    if (!V::is_active(device)) {
      return 1;
    }
    const OnStream<V> scope(device, stream);
    const BesideCaptures<V> beside_captures;
    return succeeded_unless<V>(code::not_ready, V::calls.stream_query(Native{stream})) ? 1 : 0;
  }

  static void stream_synchronize(std::int32_t device, plugpu_native_stream stream) {
    if (V::is_active(device)) {
      const OnStream<V> scope(device, stream);
      const BesideCaptures<V> beside_captures;
      check<V>(V::calls.stream_synchronize(Native{stream}));
    }
  }

  static void stream_wait(std::int32_t device, plugpu_native_stream stream,
                          plugpu_native_event event) {
    const OnStream<V> scope(device, stream);
    check<V>(V::calls.stream_wait(Native{stream}, Native{event}, 0));
  }

  // The vendors' newer call, LaunchHostFunc, skips the function once the device has faulted.
  static void host_function_enqueue(std::int32_t device, plugpu_native_stream stream,
                                    void (*function)(void*, plugpu_status), void* user) {
    const OnDeviceBesideCaptures<V> scope(device);
    // This is the one use of the default stream that breaks a capture on HIP too.
    if (stream == nullptr) {
      refuse_beside_blocking_capture<V>();
    }
    auto* call = new HostCall{function, user};
    const OnFailure discard([call] { delete call; });
    check<V>(V::calls.stream_add_callback(Native{stream}, run_host_call, call, 0));
  }

  static std::int32_t interop_check_stream(std::int32_t device, plugpu_native_stream* stream) {
    constexpr std::uintptr_t legacy_stream = 1;
    const auto value = reinterpret_cast<std::uintptr_t>(*stream);
    if (value == legacy_stream) {
      *stream = nullptr;
      return 0;
    }
    if (value == per_thread_stream) {
      throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                       "the per-thread default stream is another stream on each thread");
    }
    const OnDeviceBesideCaptures<V> scope(device);
    if (!V::owns_stream(device, Native{*stream})) {
      throw sdk::Error(PLUGPU_WRONG_DEVICE,
                       "the stream belongs to another device, or to a context that is not the "
                       "device's primary one");
    }
    int priority = 0;
    check<V>(V::calls.stream_priority(Native{*stream}, &priority));
    return -priority;
  }

  static plugpu_native_stream interop_per_thread_stream(std::int32_t device, void (*ending)(void*),
                                                        void* user) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* const stream = reinterpret_cast<plugpu_native_stream>(per_thread_stream);
    // Any call makes the stream, and the thread-local that HIP keeps it in. This one harms no
    // capture.
    const OnDeviceBesideCaptures<V> scope(device);
    typename V::CaptureStatus status{};
    check<V>(V::calls.is_capturing(Native{stream}, &status));
    call_at_thread_end(ending, user);
    return stream;
  }

 private:
  static constexpr std::uintptr_t per_thread_stream = 2;

  struct HostCall {
    void (*function)(void*, plugpu_status);
    void* user;
  };

  struct Draining {
    std::mutex mutex;
    std::deque<plugpu_native_stream> streams;
  };

  // Looking at every draining stream each time would make a burst of them quadratic.
  static constexpr std::size_t few_streams = 4;

  static void run_host_call(typename V::Stream /*stream*/, typename V::Result result, void* call) {
    const std::unique_ptr<HostCall> owned(static_cast<HostCall*>(call));
    owned->function(owned->user, status_of(result));
  }

  static void destroy_or_drain(std::int32_t device, plugpu_native_stream stream) {
    const auto state = V::calls.stream_query(Native{stream});
    if (succeeded<V>(state) || state != code::not_ready) {
      succeeded<V>(V::calls.stream_destroy(Native{stream}));
      return;
    }
    Draining& draining = draining_[device];
    const std::lock_guard lock(draining.mutex);
    draining.streams.push_back(stream);
  }

  static void destroy_idle_streams(std::int32_t device, std::size_t limit) {
    std::vector<plugpu_native_stream> oldest;
    {
      Draining& draining = draining_[device];
      const std::lock_guard lock(draining.mutex);
      for (; oldest.size() < limit && !draining.streams.empty(); draining.streams.pop_front()) {
        oldest.push_back(draining.streams.front());
      }
    }
    for (plugpu_native_stream stream : oldest) {
      destroy_or_drain(device, stream);
    }
  }

  static inline constinit PerDevice<V, Draining> draining_;
};

}  // namespace plugpu::cuda_hip
