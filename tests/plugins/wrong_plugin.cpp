// A plugin with one fault, which PLUGPU_WRONG_FAULT names, to prove that `plugpu check` can fail.

#include <plugpu/sdk/plugin.hpp>

#include <atomic>
#include <string_view>

#include "backend.hpp"
#include "memory.hpp"
#include "streams.hpp"

namespace plugpu::test {
namespace {

class WrongPlugin : public cpu::Backend {
 public:
  static constexpr const char* name = "wrong";
  static constexpr std::int32_t dlpack_device_type = 0;

  static Index start() {
    constexpr Index device_count = 2;
    cpu::open_devices(device_count);
    return device_count;
  }

  static plugpu_device_info device_info(Index /*device*/) {
    auto info = sdk::make_record<plugpu_device_info>();
    sdk::write_text(info.name, "Wrong on purpose");
    info.memory_total = cpu::host_memory().total;
    return info;
  }

  static plugpu_memory_info memory_info(Index /*device*/, std::uint32_t /*flags*/) {
    return cpu::host_memory();
  }

  Index get_device() const {
    return fault_ == "shared_device" ? shared_device_.load() : Backend::get_device();
  }
  void set_device(Index device) {
    shared_device_ = device;
    Backend::set_device(device);
  }
  std::uint64_t exchange_device(Index device, Index* previous) {
    *previous = get_device();
    set_device(device);
    return *previous;
  }
  void restore_device(std::uint64_t token) { set_device(static_cast<Index>(token)); }

  void stream_wait(Index device, NativeStream stream, NativeEvent event) const {
    if (fault_ != "no_stream_wait") {
      Backend::stream_wait(device, stream, event);
    }
  }

  void event_synchronize(Index device, NativeEvent event) const {
    if (fault_ != "no_event_wait") {
      Backend::event_synchronize(device, event);
    }
  }

  // Whole words still arrive, so only a case with odd sizes can notice.
  void copy(Index device, NativeStream stream, plugpu_copy_arguments arguments) const {
    if (fault_ == "short_copy") {
      arguments.size -= arguments.size % sizeof(std::uint32_t);
    }
    Backend::copy(device, stream, arguments);
  }

  void random_draw(Index device, NativeStream stream, plugpu_draw draw, void* memory) const {
    if (fault_ == "wrong_bits") {
      draw.seed ^= 1;
    } else if (fault_ == "narrow_offset") {
      draw.offset &= UINT32_MAX;
    }
    Backend::random_draw(device, stream, draw, memory);
  }

 private:
  std::string_view fault_ = sdk::setting("wrong_fault").value_or("");
  std::atomic<Index> shared_device_{0};
};

}  // namespace
}  // namespace plugpu::test

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  return plugpu::sdk::export_plugin<plugpu::test::WrongPlugin>(host, table, error);
}
