#include "streams.hpp"

#include <pthread.h>
#include <plugpu/sdk/error.hpp>

#include <array>
#include <new>
#include <string>
#include <vector>

namespace plugpu::cpu {
namespace {

// A Mark is a slot in its low bits, and the low bits of a ticket above them.
constexpr unsigned slot_bits = 20;
constexpr std::uint32_t slot_limit = 1U << slot_bits;
constexpr std::uint64_t ticket_mask = UINT64_MAX >> slot_bits;
constexpr std::uint32_t slots_per_page = 1024;

struct ListedStream : Stream {
  using Stream::Stream;
  ListedStream* older = nullptr;  // On the same device.
  ListedStream* next_unused = nullptr;
};

struct DeviceStreams {
  ListedStream* default_stream = nullptr;
  std::atomic<ListedStream*> newest{nullptr};
  ListedStream* unused = nullptr;
};

using SlotPage = std::array<ListedStream*, slots_per_page>;

// Streams are only ever added, so readers take no lock.
constinit std::mutex list_mutex;
constinit std::array<SlotPage*, slot_limit / slots_per_page> slot_pages{};
constinit std::atomic<std::uint32_t> slot_end{1};  // Slot 0 would read as Mark::passed.
constinit DeviceStreams* device_streams = nullptr;

ListedStream*& in_slot(std::uint32_t slot) noexcept {
  return (*slot_pages[slot / slots_per_page])[slot % slots_per_page];
}

// The caller holds list_mutex.
ListedStream& add_stream(std::int32_t device) {
  const std::uint32_t slot = slot_end.load();
  if (slot == slot_limit) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY,
                     "there are " + std::to_string(slot - 1) + " streams, which is the limit");
  }
  if (SlotPage*& page = slot_pages[slot / slots_per_page]; page == nullptr) {
    page = new SlotPage();
  }
  auto* stream = new ListedStream(device, slot);
  in_slot(slot) = stream;
  slot_end.store(slot + 1);
  stream->older = device_streams[device].newest.load();
  device_streams[device].newest.store(stream);
  return *stream;
}

void keep_for_reuse(Stream& drained) noexcept {
  auto& stream = static_cast<ListedStream&>(drained);
  const std::lock_guard lock(list_mutex);
  stream.next_unused = std::exchange(device_streams[stream.device()].unused, &stream);
}

void enter_child() noexcept {
  for (std::uint32_t slot = 1; slot < slot_end.load(); ++slot) {
    in_slot(slot)->forget_tasks();
  }
  list_mutex.unlock();
}

}  // namespace

Mark mark_end(const Stream& stream) noexcept {
  const std::uint64_t ticket = stream.last_ticket();
  return stream.has_passed(ticket) ? Mark::passed : Mark{ticket << slot_bits | stream.slot()};
}

Point locate(Mark mark) noexcept {
  const auto bits = static_cast<std::uint64_t>(mark);
  Stream* stream = in_slot(static_cast<std::uint32_t>(bits % slot_limit));
  // The latest ticket with those low bits. For a mark that is 2^44 tasks old this is too late a
  // point, which is still correct to wait for.
  const std::uint64_t last = stream->last_ticket();
  return {stream, last - ((last - (bits >> slot_bits)) & ticket_mask)};
}

void open_devices(std::int32_t count) {
  if (pthread_atfork([] { list_mutex.lock(); }, [] { list_mutex.unlock(); }, enter_child) != 0) {
    throw std::bad_alloc();
  }
  device_streams = new DeviceStreams[count];
  for (std::int32_t device = 0; device < count; ++device) {
    device_streams[device].default_stream = &static_cast<ListedStream&>(create_stream(device));
  }
}

Stream& stream_of(std::int32_t device, void* native) noexcept {
  return native != nullptr ? *static_cast<Stream*>(native) : *device_streams[device].default_stream;
}

Stream& create_stream(std::int32_t device) {
  const std::lock_guard lock(list_mutex);
  ListedStream*& unused = device_streams[device].unused;
  Stream& stream =
      unused != nullptr ? *std::exchange(unused, unused->next_unused) : add_stream(device);
  stream.open();
  return stream;
}

void destroy_stream(Stream& stream) noexcept {
  stream.retire(keep_for_reuse);
}

Stream* find_stream(const void* address) noexcept {
  for (std::uint32_t slot = slot_end.load() - 1; slot > 0; --slot) {
    if (Stream* stream = in_slot(slot); stream == address) {
      return stream->is_open() ? stream : nullptr;
    }
  }
  return nullptr;
}

void synchronize_device(std::int32_t device) {
  // All the ends are taken first, so as not to wait for work that is queued meanwhile.
  std::vector<Point> ends;
  for (auto* stream = device_streams[device].newest.load(); stream != nullptr;
       stream = stream->older) {
    if (const std::uint64_t ticket = stream->last_ticket(); !stream->has_passed(ticket)) {
      ends.push_back({stream, ticket});
    }
  }
  for (const Point& end : ends) {
    end.stream->wait_for(end.ticket);
  }
}

}  // namespace plugpu::cpu
