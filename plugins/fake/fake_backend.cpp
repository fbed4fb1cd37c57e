#include "fake_backend.hpp"

#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <string>

#include "memory.hpp"
#include "settings.hpp"
#include "streams.hpp"
#include "thread.hpp"

namespace plugpu::fake {
namespace {

constexpr std::array<std::string_view, 13> features{
    "counter", "diagnosis", "fill",      "host_function",   "interop",       "library", "pinning",
    "random",  "reduce",    "peer_copy", "exchange_device", "event_elapsed", "seed"};

void check_feature(const std::string& feature) {
  if (feature != "all" && std::find(features.begin(), features.end(), feature) == features.end()) {
    std::string message = "PLUGPU_FAKE_DISABLE (the setting fake_disable) names \"" + feature +
                          "\", which is none of: all";
    for (const std::string_view known : features) {
      message.append(", ").append(known);
    }
    throw sdk::Error(PLUGPU_INIT_FAILED, message);
  }
}

}  // namespace

FakeBackend::FakeBackend() {
  for (std::string_view rest = sdk::setting("fake_disable").value_or(""); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    std::string feature(cpu::trimmed(item));
    for (char& letter : feature) {
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    if (!feature.empty()) {
      disabled_.push_back(std::move(feature));
    }
  }
}

bool FakeBackend::has(std::string_view feature) const noexcept {
  return std::none_of(disabled_.begin(), disabled_.end(),
                      [feature](const std::string& off) { return off == feature || off == "all"; });
}

FakeBackend::Index FakeBackend::start() {
  constexpr cpu::NumberSetting devices{.name = "fake_devices",
                                       .variable = "PLUGPU_FAKE_DEVICES",
                                       .fallback = 1,
                                       .least = 0,
                                       .most = 4096};
  constexpr cpu::NumberSetting bytes{.name = "fake_memory",
                                     .variable = "PLUGPU_FAKE_MEMORY",
                                     .fallback = std::uint64_t{4} << 30,
                                     .least = 1,
                                     .most = std::uint64_t{1} << 50};
  std::for_each(disabled_.begin(), disabled_.end(), check_feature);
  capacity_ = bytes.read();
  const auto found = static_cast<Index>(devices.read());
  set_device_count(found);
  if (found == 0) {
    throw sdk::Error(PLUGPU_NO_DEVICE, "the setting fake_devices is 0");
  }
  memories_.resize(found);
  cpu::open_devices(found);
  return found;
}

plugpu_backend_info FakeBackend::backend_info() noexcept {
  auto info = sdk::make_record<plugpu_backend_info>();
  info.driver_major = 1;
  info.runtime_major = 1;
  return info;
}

plugpu_device_info FakeBackend::device_info(Index device) const {
  constexpr std::uint32_t most_threads = 1024;
  constexpr std::uint32_t most_blocks = 65'535;
  constexpr unsigned pci_buses = 256;
  plugpu_device_info info{.struct_size = sizeof(plugpu_device_info),
                          .flags = 0,
                          .name = "Fake GPU",
                          .uuid = "",
                          .pci_address = "",
                          .architecture = "fake",
                          .architecture_major = 1,
                          .architecture_minor = 0,
                          .memory_total = capacity_,
                          .lowest_priority = 0,
                          .highest_priority = 1,
                          .multiprocessor_count = 4,
                          .warp_size = 32,
                          .max_threads_per_block = most_threads,
                          .max_threads_per_multiprocessor = 2 * most_threads,
                          .max_block_x = most_threads,
                          .max_block_y = most_threads,
                          .max_block_z = most_threads,
                          .max_grid_x = INT32_MAX,
                          .max_grid_y = most_blocks,
                          .max_grid_z = most_blocks,
                          .max_shared_memory_per_block = 49'152};
  const auto number = static_cast<unsigned>(device);
  std::snprintf(info.uuid, sizeof(info.uuid), "GPU-fa4e0000-0000-0000-0000-%012x", number);
  std::snprintf(info.pci_address, sizeof(info.pci_address), "fa%02x:%02x:00.0", number / pci_buses,
                number % pci_buses);
  return info;
}

plugpu_memory_info FakeBackend::memory_info(Index device, std::uint32_t /*query_flags*/) {
  auto info = sdk::make_record<plugpu_memory_info>();
  const std::lock_guard lock(memory_mutex_);
  info.total = capacity_;
  info.free = capacity_ - memories_[device].used;
  return info;
}

void* FakeBackend::allocate(Index device, std::uint64_t size) {
  Memory& memory = memories_[device];
  const std::lock_guard lock(memory_mutex_);
  if (size > capacity_ - memory.used) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY,
                     "the device is full. The setting fake_memory is its size");
  }
  void* block = cpu::allocate_memory(size);
  memory.blocks.emplace(block, size);
  memory.used += size;
  return block;
}

void FakeBackend::deallocate(Index device, void* memory, std::uint64_t size) {
  // Unlike a GPU's, the streams of a lost device may still be writing.
  if (is_lost(device)) {
    return;
  }
  Memory& owner = memories_[device];
  const std::lock_guard lock(memory_mutex_);
  const auto block = owner.blocks.find(memory);
  if (block == owner.blocks.end() || block->second != size) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "the device has no block of that address and size");
  }
  owner.blocks.erase(block);
  owner.used -= size;
  cpu::release_memory(memory, size);
}

void FakeBackend::copy(Index device, NativeStream stream,
                       const plugpu_copy_arguments& arguments) const {
  const Index from = arguments.source_device;
  const Index to = arguments.destination_device;
  if (from != to && from != PLUGPU_HOST_INDEX && to != PLUGPU_HOST_INDEX && !has("peer_copy")) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the setting fake_disable has switched off peer_copy");
  }
  Backend::copy(device, stream, arguments);
}

void FakeBackend::host_function_enqueue(Index device, NativeStream stream,
                                        void (*function)(void*, plugpu_status), void* user) {
  cpu::stream_of(device, stream).enqueue([this, device, function, user] {
    function(user, is_lost(device) ? PLUGPU_DEVICE_LOST : PLUGPU_OK);
  });
}

// A lost device stops waiting, or the host functions behind the wait would never learn of the loss.
void FakeBackend::counter_wait(Index device, NativeStream stream, const std::uint64_t* counter,
                               std::uint64_t value) {
  cpu::stream_of(device, stream).enqueue([this, device, counter, value] {
    cpu::Backoff backoff;
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) < value && !is_lost(device)) {
      backoff.pause();
    }
  });
}

void FakeBackend::counter_store(Index device, NativeStream stream, std::uint64_t* counter,
                                std::uint64_t value) {
  cpu::stream_of(device, stream).enqueue([this, device, counter, value] {
    if (!is_lost(device)) {
      __atomic_store_n(counter, value, __ATOMIC_RELEASE);
    }
  });
}

}  // namespace plugpu::fake
