#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backend.hpp"
#include "fake_device.hpp"
#include "page_table.hpp"
#include "script.hpp"

namespace plugpu::fake {

// The CPU's machinery posing as GPUs, each with memory of its own.
//
// Work is queued through a FakeDevice, which can skip it. When its turn comes it goes to the CPU
// backend's default stream, which is used for nothing else, and so runs it at once.
// The base is private, so that an entry that it gains is not offered until it is written here.
class FakeBackend : private cpu::Backend, public Script {
 public:
  using Backend::Index;
  using Backend::NativeEvent;
  using Backend::NativeStream;

  // These queue nothing.
  using Backend::counter_prepare;
  using Backend::diagnosis_examine;
  using Backend::exchange_device;
  using Backend::get_device;
  using Backend::library_bind;
  using Backend::library_create;
  using Backend::library_destroy;
  using Backend::library_info;
  using Backend::restore_device;
  using Backend::set_device;

  static constexpr const char* name = "fake";
  static constexpr const char* version = PLUGPU_PLUGIN_VERSION;
  static constexpr std::uint64_t flags =
      PLUGPU_PLUGIN_ACCELERATOR | PLUGPU_PLUGIN_HOST_FUNCTIONS_MAY_BLOCK;
  static constexpr std::int32_t dlpack_device_type = 12;  // kDLExtDev

  FakeBackend();

  // Whether the "fake_disable" setting leaves a feature on.
  [[nodiscard]] bool has(std::string_view feature) const noexcept;

  // Whether the "fake_portable" setting makes it act as OpenCL or Vulkan does.
  [[nodiscard]] bool is_portable() const noexcept { return is_portable_; }

  Index start();
  static plugpu_backend_info backend_info() noexcept;
  [[nodiscard]] plugpu_device_info device_info(Index device) const;
  plugpu_memory_info memory_info(Index device, std::uint32_t query_flags);
  void* allocate(Index device, std::uint64_t size);
  void deallocate(Index device, void* memory, std::uint64_t size);
  void copy(Index device, NativeStream stream, const plugpu_copy_arguments& arguments);
  void strided_copy(Index device, NativeStream stream,
                    const plugpu_strided_copy_arguments& arguments);
  [[nodiscard]] bool can_access_peer(Index /*device*/, Index /*peer*/) const noexcept {
    return has("peer_copy");
  }
  static void seed(Index /*device*/, std::uint64_t /*seed*/) noexcept {}

  // Throws PLUGPU_DEVICE_LOST if it is lost.
  void check_not_lost(Index device) { devices_[device].check_not_lost(); }
  void device_synchronize(Index device) { devices_[device].wait_for_all(); }

  NativeStream stream_create(Index device, std::int32_t priority);
  void stream_destroy(Index device, NativeStream stream);
  bool stream_query(Index device, NativeStream stream);
  void stream_synchronize(Index device, NativeStream stream);
  void stream_wait(Index device, NativeStream stream, NativeEvent event);

  static NativeEvent event_create(Index device, std::uint32_t event_flags);
  static void event_destroy(Index device, NativeEvent event) noexcept;
  void event_record(Index device, NativeEvent event, NativeStream stream);
  bool event_query(Index device, NativeEvent event);
  void event_synchronize(Index device, NativeEvent event);
  static double event_elapsed(Index device, NativeEvent start, NativeEvent end);

  void fill(Index device, NativeStream stream, void* memory, std::uint64_t count,
            const void* pattern, std::uint32_t pattern_size);
  void random_draw(Index device, NativeStream stream, const plugpu_draw& request, void* memory);
  double reduce_sum_squares_f32(Index device, NativeStream stream, const float* a, const float* b,
                                std::uint64_t count);
  double reduce_sum_squares(Index device, NativeStream stream, plugpu_type type, const void* a,
                            const void* b, std::uint64_t count, double scale);
  void library_gemm_f32(Index device, NativeStream stream, void* handle,
                        const plugpu_gemm_arguments& product);
  void library_gemm(Index device, NativeStream stream, void* handle,
                    const plugpu_matrix_product& product);
  std::int32_t interop_check_stream(Index device, NativeStream* stream);

  void host_function_enqueue(Index device, NativeStream stream,
                             void (*function)(void*, plugpu_status), void* user);
  void counter_wait(Index device, NativeStream stream, const std::uint64_t* counter,
                    std::uint64_t value);
  void counter_store(Index device, NativeStream stream, std::uint64_t* counter,
                     std::uint64_t value);
  static void pinning_pin(Index /*device*/, void* /*memory*/, std::uint64_t /*size*/) noexcept {}
  static void pinning_pin_foreign(Index /*device*/, void* /*memory*/, std::uint64_t /*size*/,
                                  std::uint32_t /*pin_flags*/) noexcept {}
  static void pinning_unpin(Index /*device*/, void* /*memory*/) noexcept {}

  static std::uint64_t virtual_memory_prepare(Index device) noexcept;
  void* virtual_memory_reserve(Index device, std::uint64_t size);
  void virtual_memory_release(Index device, void* address, std::uint64_t size);
  void virtual_memory_map(Index device, void* address, std::uint64_t size);
  void virtual_memory_unmap(Index device, void* address, std::uint64_t size);

  void sharing_create(Index device, std::uint64_t size, void** memory, std::int32_t* descriptor);
  void* sharing_attach(Index device, std::int32_t descriptor, std::uint64_t size);
  void sharing_detach(Index device, void* memory, std::uint64_t size);

  // Offered only if it is portable, and defined in portable.cpp.
  static void* host_memory_allocate(Index device, std::uint64_t size);
  static void host_memory_deallocate(Index device, void* memory, std::uint64_t size) noexcept;
  static void* interop_expose_stream(Index device, NativeStream stream) noexcept;
  static void interop_release_stream(Index /*device*/, NativeStream /*stream*/) noexcept {}
  static void* interop_expose_event(Index device, NativeEvent event) noexcept;
  void interop_expose_memory(Index device, const void* memory, void** handle,
                             std::uint64_t* offset);
  void* interop_adopt_memory(Index device, void* handle, std::uint64_t size);
  static void interop_release_memory(Index /*device*/, void* /*memory*/) noexcept {}

 private:
  void check_can_copy(Index to, Index from) const;

  struct Memory {
    std::map<void*, std::uint64_t> blocks;
    PageTable pages;
    std::uint64_t used = 0;
  };

  void check_room(const Memory& memory, std::uint64_t size) const;

  std::vector<std::string> disabled_;
  bool is_portable_ = false;
  std::uint64_t capacity_ = 0;
  std::mutex memory_mutex_;
  std::vector<Memory> memories_;
  std::deque<FakeDevice> devices_;
  std::mutex streams_mutex_;
  std::unordered_map<NativeStream, Index> live_streams_;
};

}  // namespace plugpu::fake
