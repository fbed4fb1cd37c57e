#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backend.hpp"
#include "script.hpp"

namespace plugpu::fake {

// The CPU's machinery posing as GPUs, each with memory of its own.
class FakeBackend : public cpu::Backend, public Script {
 public:
  static constexpr const char* name = "fake";
  static constexpr const char* version = PLUGPU_PLUGIN_VERSION;
  static constexpr std::uint64_t flags = PLUGPU_PLUGIN_ACCELERATOR;
  static constexpr std::int32_t dlpack_device_type = 12;  // kDLExtDev

  FakeBackend();

  // Whether the "fake_disable" setting leaves a feature on.
  [[nodiscard]] bool has(std::string_view feature) const noexcept;

  Index start();
  static plugpu_backend_info backend_info() noexcept;
  [[nodiscard]] plugpu_device_info device_info(Index device) const;
  plugpu_memory_info memory_info(Index device, std::uint32_t query_flags);
  void* allocate(Index device, std::uint64_t size);
  void deallocate(Index device, void* memory, std::uint64_t size);
  void copy(Index device, NativeStream stream, const plugpu_copy_arguments& arguments) const;
  static void seed(Index /*device*/, std::uint64_t /*seed*/) noexcept {}

  void host_function_enqueue(Index device, NativeStream stream,
                             void (*function)(void*, plugpu_status), void* user);
  void counter_wait(Index device, NativeStream stream, const std::uint64_t* counter,
                    std::uint64_t value);
  void counter_store(Index device, NativeStream stream, std::uint64_t* counter,
                     std::uint64_t value);
  static void pinning_pin(Index /*device*/, void* /*memory*/, std::uint64_t /*size*/) noexcept {}
  static void pinning_unpin(Index /*device*/, void* /*memory*/) noexcept {}

 private:
  struct Memory {
    std::map<void*, std::uint64_t> blocks;
    std::uint64_t used = 0;
  };

  std::vector<std::string> disabled_;
  std::uint64_t capacity_ = 0;
  std::mutex memory_mutex_;
  std::vector<Memory> memories_;
};

}  // namespace plugpu::fake
