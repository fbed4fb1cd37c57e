#include "fake_backend.hpp"

#include <plugpu/sdk/entry_lists.hpp>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/random.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <string>

#include "event.hpp"
#include "memory.hpp"
#include "portable.hpp"
#include "settings.hpp"
#include "shared_memory.hpp"
#include "streams.hpp"
#include "virtual_memory.hpp"

namespace plugpu::fake {
namespace {

#define PLUGPU_FEATURE(extension, id, ...) #extension,
constexpr auto features = std::to_array<std::string_view>(
    {PLUGPU_DETAIL_EXTENSIONS(PLUGPU_FEATURE, PLUGPU_DETAIL_IGNORE) "peer_copy", "exchange_device",
     "event_elapsed", "seed", "gemm"});
#undef PLUGPU_FEATURE

struct FakeEvent {
  FakeEvent(std::int32_t owner, std::uint32_t flags) : device(owner), timer(flags) {}

  std::int32_t device;
  cpu::Event timer;
  std::atomic<cpu::Mark> mark{cpu::Mark::passed};
};

FakeEvent& fake_event(plugpu_native_event event) noexcept {
  return *static_cast<FakeEvent*>(event);
}

bool has_passed(cpu::Mark mark) noexcept {
  if (mark == cpu::Mark::passed) {
    return true;
  }
  const cpu::Position point = cpu::locate(mark);
  return point.stream->has_passed(point.ticket);
}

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
  // A bad value is reported by start().
  sdk::guarded(nullptr, [this] { is_portable_ = portable_setting.read() != 0; });
  if (is_portable_) {
    disabled_ = {"counter", "pinning", "sharing", "virtual_memory"};
  } else {
    disabled_ = {"host_memory"};
  }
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
  static_cast<void>(portable_setting.read());
  capacity_ = bytes.read();
  const auto found = static_cast<Index>(devices.read());
  set_device_count(found);
  if (found == 0) {
    throw sdk::Error(PLUGPU_NO_DEVICE, "the setting fake_devices is 0");
  }
  memories_.resize(found);
  cpu::open_devices(found);
  for (Index device = 0; device < found; ++device) {
    devices_.emplace_back(device, *this);
  }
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
                          .max_shared_memory_per_block = 49'152,
                          .languages = "",
                          .binaries = "",
                          .target = "",
                          .kind = PLUGPU_DEVICE_KIND_GPU,
                          .pci_vendor = 0,
                          .max_allocation = 0,
                          .alignment = 0};
  if (is_portable_) {
    info.max_allocation = capacity_ / portable_allocations_to_fill;
    info.alignment = portable_alignment;
  }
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
  info.free = is_portable_ ? PLUGPU_UNKNOWN_SIZE : capacity_ - memories_[device].used;
  return info;
}

void FakeBackend::check_room(const Memory& memory, std::uint64_t size) const {
  if (size > capacity_ - memory.used) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY,
                     "the device is full. The setting fake_memory is its size");
  }
}

void* FakeBackend::allocate(Index device, std::uint64_t size) {
  Memory& memory = memories_[device];
  const std::lock_guard lock(memory_mutex_);
  check_room(memory, size);
  if (is_portable_ && size > capacity_ / portable_allocations_to_fill) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, "the size is over the device's max_allocation");
  }
  void* block =
      cpu::allocate_memory(size, is_portable_ ? portable_alignment : cpu::least_alignment);
  memory.blocks.emplace(block, size);
  memory.used += size;
  return block;
}

void FakeBackend::deallocate(Index device, void* memory, std::uint64_t size) {
  // A peer's copy may still be reading it, and its caller can no longer learn when that ends.
  if (lost_since(device)) {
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

std::uint64_t FakeBackend::virtual_memory_prepare(Index /*device*/) noexcept {
  return cpu::virtual_page_size;
}

void* FakeBackend::virtual_memory_reserve(Index device, std::uint64_t size) {
  const std::lock_guard lock(memory_mutex_);
  return memories_[device].pages.reserve(size);
}

// A lost device keeps its ranges and pages, for the reason that it keeps its blocks.
void FakeBackend::virtual_memory_release(Index device, void* address, std::uint64_t size) {
  if (!lost_since(device)) {
    const std::lock_guard lock(memory_mutex_);
    memories_[device].pages.release(address, size);
  }
}

void FakeBackend::virtual_memory_map(Index device, void* address, std::uint64_t size) {
  Memory& memory = memories_[device];
  const std::lock_guard lock(memory_mutex_);
  check_room(memory, size);
  memory.pages.map(address, size);
  memory.used += size;
}

void FakeBackend::virtual_memory_unmap(Index device, void* address, std::uint64_t size) {
  if (!lost_since(device)) {
    const std::lock_guard lock(memory_mutex_);
    memories_[device].pages.unmap(address, size);
    memories_[device].used -= size;
  }
}

void FakeBackend::sharing_create(Index device, std::uint64_t size, void** memory,
                                 std::int32_t* descriptor) {
  const std::lock_guard lock(memory_mutex_);
  check_room(memories_[device], size);
  *memory = cpu::create_shared_memory(size, descriptor);
  memories_[device].used += size;
}

// Each process has devices of its own, so an import takes room too.
void* FakeBackend::sharing_attach(Index device, std::int32_t descriptor, std::uint64_t size) {
  const std::lock_guard lock(memory_mutex_);
  check_room(memories_[device], size);
  void* memory = cpu::attach_shared_memory(descriptor, size);
  memories_[device].used += size;
  return memory;
}

void FakeBackend::sharing_detach(Index device, void* memory, std::uint64_t size) {
  if (!lost_since(device)) {
    const std::lock_guard lock(memory_mutex_);
    cpu::detach_shared_memory(memory, size);
    memories_[device].used -= size;
  }
}

void FakeBackend::check_can_copy(Index to, Index from) const {
  if (from != to && from != PLUGPU_HOST_INDEX && to != PLUGPU_HOST_INDEX && !has("peer_copy")) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the setting fake_disable has switched off peer_copy");
  }
}

void FakeBackend::strided_copy(Index device, NativeStream stream,
                               const plugpu_strided_copy_arguments& arguments) {
  check_can_copy(arguments.destination_device, arguments.source_device);
  devices_[device].submit(stream, [=] { Backend::strided_copy(device, nullptr, arguments); });
}

void FakeBackend::copy(Index device, NativeStream stream, const plugpu_copy_arguments& arguments) {
  // As CUDA does, so that a small upload never waits for the stream.
  constexpr std::uint64_t most_staged = 65'536;
  const Index to = arguments.destination_device;
  check_can_copy(to, arguments.source_device);
  const auto work = [device, arguments] { Backend::copy(device, nullptr, arguments); };
  if ((arguments.flags & PLUGPU_COPY_PAGEABLE) == 0) {
    devices_[device].submit(stream, work);
  } else if (to == PLUGPU_HOST_INDEX || arguments.size > most_staged) {
    devices_[device].run_and_wait(stream, work);
  } else {
    const auto* first = static_cast<const char*>(arguments.source);
    devices_[device].run_or_submit(stream, [destination = arguments.destination,
                                            staged = std::vector(first, first + arguments.size)] {
      std::memcpy(destination, staged.data(), staged.size());
    });
  }
}

FakeBackend::NativeStream FakeBackend::stream_create(Index device, std::int32_t priority) {
  NativeStream stream = Backend::stream_create(device, priority);
  const std::lock_guard lock(streams_mutex_);
  live_streams_.emplace(stream, device);
  return stream;
}

void FakeBackend::stream_destroy(Index device, NativeStream stream) {
  {
    const std::lock_guard lock(streams_mutex_);
    live_streams_.erase(stream);
  }
  Backend::stream_destroy(device, stream);
}

// This and event_query() look for a loss last, since skipped work also counts as passed.
bool FakeBackend::stream_query(Index device, NativeStream stream) {
  const bool done = devices_[device].stream(stream).is_idle();
  check_not_lost(device);
  return done;
}

void FakeBackend::stream_synchronize(Index device, NativeStream stream) {
  cpu::Stream& queue = devices_[device].stream(stream);
  devices_[device].wait({&queue, queue.last_ticket()});
}

void FakeBackend::stream_wait(Index device, NativeStream stream, NativeEvent event) {
  const FakeEvent& awaited = fake_event(event);
  if (awaited.device == device) {
    cpu::Stream& queue = devices_[device].stream(stream);
    awaited.timer.make_wait(queue);
    devices_[device].note_busy(queue);
  } else {
    devices_[device].hold(stream, [mark = awaited.mark.load()] { return has_passed(mark); });
  }
}

FakeBackend::NativeEvent FakeBackend::event_create(Index device, std::uint32_t event_flags) {
  return new FakeEvent(device, event_flags);
}

void FakeBackend::event_destroy(Index /*device*/, NativeEvent event) noexcept {
  delete &fake_event(event);
}

void FakeBackend::event_record(Index device, NativeEvent event, NativeStream stream) {
  cpu::Stream& queue = devices_[device].stream(stream);
  fake_event(event).timer.record(queue);
  fake_event(event).mark.store(cpu::mark_end(queue));
  if (!queue.is_idle()) {
    devices_[device].note_busy(queue);
  }
}

bool FakeBackend::event_query(Index device, NativeEvent event) {
  const bool done = has_passed(fake_event(event).mark.load());
  check_not_lost(device);
  return done;
}

void FakeBackend::event_synchronize(Index device, NativeEvent event) {
  if (const cpu::Mark mark = fake_event(event).mark.load(); mark != cpu::Mark::passed) {
    devices_[device].wait(cpu::locate(mark));
  }
  check_not_lost(device);
}

double FakeBackend::event_elapsed(Index /*device*/, NativeEvent start, NativeEvent end) {
  return fake_event(end).timer.milliseconds_since(fake_event(start).timer);
}

void FakeBackend::fill(Index device, NativeStream stream, void* memory, std::uint64_t count,
                       const void* pattern, std::uint32_t pattern_size) {
  const std::string kept(static_cast<const char*>(pattern), pattern_size);
  devices_[device].submit(
      stream, [=] { Backend::fill(device, nullptr, memory, count, kept.data(), pattern_size); });
}

void FakeBackend::random_draw(Index device, NativeStream stream, const plugpu_draw& request,
                              void* memory) {
  if (sdk::value_size(request) == 0) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "unknown kind of draw: " + std::to_string(request.kind));
  }
  devices_[device].submit(stream, [=] { Backend::random_draw(device, nullptr, request, memory); });
}

double FakeBackend::reduce_sum_squares(Index device, NativeStream stream, plugpu_type type,
                                       const void* a, const void* b, std::uint64_t count,
                                       double scale) {
  check_summable(type);
  double sum = 0;
  devices_[device].run_and_wait(stream, [&] {
    sum = Backend::reduce_sum_squares(device, nullptr, type, a, b, count, scale);
  });
  return sum;
}

double FakeBackend::reduce_sum_squares_f32(Index device, NativeStream stream, const float* a,
                                           const float* b, std::uint64_t count) {
  double sum = 0;
  devices_[device].run_and_wait(
      stream, [&] { sum = Backend::reduce_sum_squares_f32(device, nullptr, a, b, count); });
  return sum;
}

void FakeBackend::library_gemm_f32(Index device, NativeStream stream, void* handle,
                                   const plugpu_gemm_arguments& product) {
  devices_[device].submit(stream,
                          [=] { Backend::library_gemm_f32(device, nullptr, handle, product); });
}

void FakeBackend::library_gemm(Index device, NativeStream stream, void* handle,
                               const plugpu_matrix_product& product) {
  if (!has("gemm")) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the setting fake_disable has switched off gemm");
  }
  devices_[device].submit(stream, [=] { Backend::library_gemm(device, nullptr, handle, product); });
}

std::int32_t FakeBackend::interop_check_stream(Index device, NativeStream* stream) {
  if (is_portable_) {
    *stream = other_spelling(*stream);
    if (*stream == nullptr) {
      return 0;
    }
  }
  const std::lock_guard lock(streams_mutex_);
  const auto found = live_streams_.find(*stream);
  if (found == live_streams_.end()) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE,
                     "this backend adopts only the native handle of one of its own live streams");
  }
  if (found->second != device) {
    throw sdk::Error(PLUGPU_WRONG_DEVICE,
                     "the stream belongs to device " + std::to_string(found->second));
  }
  return 0;
}

void FakeBackend::host_function_enqueue(Index device, NativeStream stream,
                                        void (*function)(void*, plugpu_status), void* user) {
  devices_[device].call_host(stream, function, user);
}

void FakeBackend::counter_wait(Index device, NativeStream stream, const std::uint64_t* counter,
                               std::uint64_t value) {
  devices_[device].hold(stream,
                        [=] { return __atomic_load_n(counter, __ATOMIC_ACQUIRE) >= value; });
}

void FakeBackend::counter_store(Index device, NativeStream stream, std::uint64_t* counter,
                                std::uint64_t value) {
  devices_[device].submit(stream, [=] { __atomic_store_n(counter, value, __ATOMIC_RELEASE); });
}

}  // namespace plugpu::fake
