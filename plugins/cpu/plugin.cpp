#include <plugpu/sdk/plugin.hpp>

#include <string>
#include <string_view>

#include "backend.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"
#include "graphs.hpp"
#include "kernels/kernels.hpp"
#include "memory.hpp"
#include "modules/modules.hpp"
#include "processor.hpp"
#include "settings.hpp"
#include "shared_memory.hpp"
#include "streams.hpp"
#include "virtual_memory.hpp"

namespace plugpu::cpu {
namespace {

struct CpuPlugin : Backend, Graphs, Modules {
  static constexpr const char* name = "cpu";
  static constexpr const char* version = PLUGPU_PLUGIN_VERSION;
  static constexpr std::uint64_t flags = PLUGPU_PLUGIN_HOST_MEMORY | PLUGPU_PLUGIN_SURVIVES_FORK;
  static constexpr std::int32_t dlpack_device_type = 1;  // kDLCPU

  static const void* extension(std::string_view wanted) noexcept {
    return cuda_hip::standard_extension_or_exit_hook<CpuPlugin>(wanted);
  }

  // Without these, the core need not call the plugin at all to guard an only device.
  void exchange_device() = delete;
  void restore_device() = delete;

  using Index = Backend::Index;

  Index start() {
    constexpr NumberSetting devices{.name = "cpu_devices",
                                    .variable = "PLUGPU_CPU_DEVICES",
                                    .fallback = 1,
                                    .least = 1,
                                    .most = 1024};
    const auto count = static_cast<Index>(devices.read());
    describe_processor(info_);
    start_modules(info_);
    info_.memory_total = host_memory().total;
    open_devices(count);
    sdk::log(PLUGPU_LOG_DEBUG, std::string("the CPU's kernels run on ") + instruction_set());
    return count;
  }

  [[nodiscard]] plugpu_device_info device_info(Index /*device*/) const noexcept { return info_; }

  static plugpu_memory_info memory_info(Index /*device*/, std::uint32_t /*flags*/) noexcept {
    return host_memory();
  }

  static std::uint64_t virtual_memory_prepare(Index /*device*/) noexcept {
    return virtual_page_size;
  }
  static void* virtual_memory_reserve(Index /*device*/, std::uint64_t size) {
    return reserve_addresses(size);
  }
  static void virtual_memory_release(Index /*device*/, void* address, std::uint64_t size) {
    release_addresses(address, size);
  }
  static void virtual_memory_map(Index /*device*/, void* address, std::uint64_t size) {
    map_pages(address, size);
  }
  static void virtual_memory_unmap(Index /*device*/, void* address, std::uint64_t size) {
    unmap_pages(address, size);
  }

  static void sharing_create(Index /*device*/, std::uint64_t size, void** memory,
                             std::int32_t* descriptor) {
    *memory = create_shared_memory(size, descriptor);
  }
  static void* sharing_attach(Index /*device*/, std::int32_t descriptor, std::uint64_t size) {
    return attach_shared_memory(descriptor, size);
  }
  static void sharing_detach(Index /*device*/, void* memory, std::uint64_t size) noexcept {
    detach_shared_memory(memory, size);
  }

  static void diagnosis_examine(void (*report)(void*, const plugpu_finding*), void* user) {
    Backend::diagnosis_examine(report, user);
    report_compiler(report, user);
  }

 private:
  plugpu_device_info info_ = sdk::make_record<plugpu_device_info>();
};

}  // namespace
}  // namespace plugpu::cpu

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  return plugpu::sdk::export_plugin<plugpu::cpu::CpuPlugin>(host, table, error);
}
