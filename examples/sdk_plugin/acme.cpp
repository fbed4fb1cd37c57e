// A backend written with the SDK: the base table, one standard extension and one of its own.
//
//   c++ -std=c++20 -shared -fPIC -fvisibility=hidden $(pkg-config --cflags plugpu)
//     acme.cpp -o plugpu-acme.so

#include "acme.h"

#include <plugpu/sdk/plugin.hpp>

#include <atomic>
#include <cstring>
#include <new>

namespace {

namespace sdk = plugpu::sdk;

class Acme {
 public:
  static constexpr const char* name = "acme";
  static constexpr std::uint64_t flags = PLUGPU_PLUGIN_ACCELERATOR;

  Acme() { sdk::set_entry<Acme, &Acme::bytes_copied>(meter_.bytes_copied); }

  const void* extension(std::string_view wanted) const noexcept {
    return wanted == ACME_EXT_METER ? &meter_ : sdk::standard_extension<Acme>(wanted);
  }

  static int start() { return 1; }

  static plugpu_device_info device_info(int /*device*/) {
    auto info = sdk::make_record<plugpu_device_info>();
    sdk::write_text(info.name, "Acme 9000");
    info.memory_total = capacity;
    return info;
  }

  plugpu_memory_info memory_info(int /*device*/, std::uint32_t /*flags*/) const {
    auto info = sdk::make_record<plugpu_memory_info>();
    info.total = capacity;
    info.free = free_;
    return info;
  }

  void* allocate(int /*device*/, std::uint64_t size) {
    std::uint64_t left = free_;
    do {
      if (size > left) {
        throw sdk::Error(PLUGPU_OUT_OF_MEMORY, "the device is full");
      }
    } while (!free_.compare_exchange_weak(left, left - size));
    return operator new(size, alignment);
  }

  void deallocate(int /*device*/, void* memory, std::uint64_t size) {
    operator delete(memory, alignment);
    free_ += size;
  }

  void copy(int /*device*/, void* /*stream*/, const plugpu_copy_arguments& arguments) {
    std::memcpy(arguments.destination, arguments.source, arguments.size);
    copied_ += arguments.size;
  }

  // Having this member is what offers plugpu.fill/1.
  static void fill(int /*device*/, void* /*stream*/, void* memory, std::uint64_t count,
                   const void* pattern, std::uint32_t pattern_size) {
    for (std::uint64_t index = 0; index < count; ++index) {
      std::memcpy(static_cast<char*>(memory) + index * pattern_size, pattern, pattern_size);
    }
  }

  // There is one device, and all work is done at once.
  static int get_device() { return 0; }
  static void set_device(int /*device*/) {}
  static void device_synchronize(int /*device*/) {}
  static void* stream_create(int /*device*/, int /*priority*/) { return operator new(1); }
  static void stream_destroy(int /*device*/, void* stream) { operator delete(stream); }
  static bool stream_query(int /*device*/, void* /*stream*/) { return true; }
  static void stream_synchronize(int /*device*/, void* /*stream*/) {}
  static void stream_wait(int /*device*/, void* /*stream*/, void* /*event*/) {}
  static void* event_create(int /*device*/, std::uint32_t /*flags*/) { return operator new(1); }
  static void event_destroy(int /*device*/, void* event) { operator delete(event); }
  static void event_record(int /*device*/, void* /*event*/, void* /*stream*/) {}
  static bool event_query(int /*device*/, void* /*event*/) { return true; }
  static void event_synchronize(int /*device*/, void* /*event*/) {}

 private:
  static constexpr std::uint64_t capacity = std::uint64_t{1} << 30;
  static constexpr std::align_val_t alignment{256};

  std::uint64_t bytes_copied() const { return copied_; }

  acme_ext_meter meter_ = sdk::make_record<acme_ext_meter>();
  std::atomic<std::uint64_t> free_{capacity};
  std::atomic<std::uint64_t> copied_{0};
};

}  // namespace

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  return sdk::export_plugin<Acme>(host, table, error);
}
