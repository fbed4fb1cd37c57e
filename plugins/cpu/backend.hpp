#pragma once

#include <plugpu/abi/ext/combine.h>
#include <plugpu/abi/ext/diagnosis.h>
#include <plugpu/abi/ext/random.h>
#include <plugpu/abi/ext/strided_copy.h>
#include <plugpu/abi/plugin.h>

#include <cstdint>

namespace plugpu::cpu {

// The entries of a backend whose devices are ordinary memory and threads, as
// <plugpu/sdk/table.hpp> names them. The CPU plugin and the fake one each add a name and devices.
class Backend {
 public:
  using Index = std::int32_t;
  using NativeStream = plugpu_native_stream;
  using NativeEvent = plugpu_native_event;

  static Index get_device() noexcept { return current_device_; }
  static void set_device(Index device) noexcept { current_device_ = device; }
  static std::uint64_t exchange_device(Index device, Index* previous) noexcept {
    Index& current = current_device_;
    *previous = current;
    current = device;
    return static_cast<std::uint64_t>(*previous);
  }
  static void restore_device(std::uint64_t token) noexcept {
    current_device_ = static_cast<Index>(token);
  }
  static void device_synchronize(Index device);

  static NativeStream stream_create(Index device, std::int32_t priority);
  static void stream_destroy(Index device, NativeStream stream) noexcept;
  static bool stream_query(Index device, NativeStream stream) noexcept;
  static void stream_synchronize(Index device, NativeStream stream);
  static void stream_wait(Index device, NativeStream stream, NativeEvent event);

  static NativeEvent event_create(Index device, std::uint32_t flags);
  static void event_destroy(Index device, NativeEvent event) noexcept;
  static void event_record(Index device, NativeEvent event, NativeStream stream);
  static bool event_query(Index device, NativeEvent event) noexcept;
  static void event_synchronize(Index device, NativeEvent event);
  static double event_elapsed(Index device, NativeEvent start, NativeEvent end);

  static void* allocate(Index device, std::uint64_t size);
  static void deallocate(Index device, void* memory, std::uint64_t size) noexcept;
  static void copy(Index device, NativeStream stream, const plugpu_copy_arguments& arguments);
  static void strided_copy(Index device, NativeStream stream,
                           const plugpu_strided_copy_arguments& arguments);

  static void host_function_enqueue(Index device, NativeStream stream,
                                    void (*function)(void*, plugpu_status), void* user);

  static void counter_prepare(Index /*device*/) noexcept {}
  static void counter_wait(Index device, NativeStream stream, const std::uint64_t* counter,
                           std::uint64_t value);
  static void counter_store(Index device, NativeStream stream, std::uint64_t* counter,
                            std::uint64_t value);

  static void fill(Index device, NativeStream stream, void* memory, std::uint64_t count,
                   const void* pattern, std::uint32_t pattern_size);
  static void random_draw(Index device, NativeStream stream, const plugpu_draw& request,
                          void* memory);
  static double reduce_sum_squares_f32(Index device, NativeStream stream, const float* a,
                                       const float* b, std::uint64_t count);
  static double reduce_sum_squares(Index device, NativeStream stream, plugpu_type type,
                                   const void* a, const void* b, std::uint64_t count, double scale);

  static void combine_prepare(Index device, Index peer, plugpu_type type,
                              plugpu_reduction reduction);
  static void combine_run(Index device, NativeStream stream,
                          const plugpu_combine_arguments& arguments);

  static plugpu_library_info library_info(plugpu_library library);
  static void* library_create(Index device, plugpu_library library);
  static void library_bind(Index /*device*/, plugpu_library /*library*/, void* /*handle*/,
                           NativeStream /*stream*/) noexcept {}
  static void library_destroy(Index device, plugpu_library library, void* handle) noexcept;
  static void library_gemm_f32(Index device, NativeStream stream, void* handle,
                               const plugpu_gemm_arguments& product);
  static void library_gemm(Index device, NativeStream stream, void* handle,
                           const plugpu_matrix_product& product);

  // Gives the stream's priority.
  static std::int32_t interop_check_stream(Index device, NativeStream* stream);

  static void diagnosis_examine(void (*report)(void*, const plugpu_finding*), void* user);

 protected:
  static void check_summable(plugpu_type type);

 private:
  static inline constinit thread_local Index current_device_ = 0;
};

}  // namespace plugpu::cpu
