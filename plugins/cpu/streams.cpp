#include "streams.hpp"

#include <pthread.h>
#include <plugpu/sdk/error.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "thread_pool.hpp"

namespace plugpu::cpu {
namespace {

// A Mark is a slot in its low bits, and the low bits of a ticket above them.
constexpr unsigned slot_bits = 20;
constexpr std::uint32_t slot_limit = 1U << slot_bits;
constexpr std::uint64_t ticket_mask = UINT64_MAX >> slot_bits;
constexpr std::uint32_t slots_per_page = 1024;

struct ListedStream final : Stream {
  using Stream::Stream;

  void on_enqueued() noexcept override;
  void on_drained() noexcept override;

  std::atomic<bool> is_listed_busy{false};
  ListedStream* next_busy = nullptr;
  ListedStream* next_unused = nullptr;
};

struct KeptFailure {
  const Stream* stream;  // Null once it has a new owner.
  std::string reason;
};

struct DeviceStreams {
  ListedStream* default_stream = nullptr;
  // Every stream with pending work, and those that have drained since the device was synchronized.
  ListedStream* busy = nullptr;
  ListedStream* unused = nullptr;
  std::vector<KeptFailure> failures;
  std::atomic<bool> has_failures{false};
};

using SlotPage = std::array<ListedStream*, slots_per_page>;

// Guards all of these. Streams are only ever added, so finding one by its slot takes no lock.
constinit std::mutex list_mutex;
constinit std::unordered_set<void*>* addresses = nullptr;
constinit std::array<SlotPage*, slot_limit / slots_per_page> slot_pages{};
constinit std::uint32_t slot_end = 1;  // Slot 0 would read as Mark::passed.
constinit DeviceStreams* device_streams = nullptr;

ListedStream*& in_slot(std::uint32_t slot) noexcept {
  return (*slot_pages[slot / slots_per_page])[slot % slots_per_page];
}

// The caller holds list_mutex.
ListedStream& add_stream(std::int32_t device) {
  const std::uint32_t slot = slot_end;
  if (slot == slot_limit) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY,
                     "there are " + std::to_string(slot - 1) + " streams, which is the limit");
  }
  if (SlotPage*& page = slot_pages[slot / slots_per_page]; page == nullptr) {
    page = new SlotPage();
  }
  auto stream = std::make_unique<ListedStream>(device, slot);
  addresses->insert(static_cast<Stream*>(stream.get()));
  ++slot_end;
  return *(in_slot(slot) = stream.release());
}

void ListedStream::on_enqueued() noexcept {
  if (!is_listed_busy) {
    const std::lock_guard lock(list_mutex);
    if (!is_listed_busy.exchange(true)) {
      next_busy = std::exchange(device_streams[device()].busy, this);
    }
  }
}

void ListedStream::on_drained() noexcept {
  const std::lock_guard lock(list_mutex);
  next_unused = std::exchange(device_streams[device()].unused, this);
}

// The end of each stream that has pending work. Takes the others off the list.
std::vector<Position> busy_ends(DeviceStreams& streams) {
  std::vector<Position> ends;
  const std::lock_guard lock(list_mutex);
  for (ListedStream** link = &streams.busy; *link != nullptr;) {
    ListedStream& stream = **link;
    // Cleared first, so that a step queued meanwhile is either seen here or lists the stream again.
    stream.is_listed_busy = false;
    if (const std::uint64_t ticket = stream.last_ticket(); stream.has_passed(ticket)) {
      *link = stream.next_busy;
    } else {
      stream.is_listed_busy = true;
      ends.push_back({&stream, ticket});
      link = &stream.next_busy;
    }
  }
  return ends;
}

void enter_child() noexcept {
  reset_thread_pool();
  for (std::uint32_t slot = 1; slot < slot_end; ++slot) {
    in_slot(slot)->forget_steps();
  }
  list_mutex.unlock();
}

}  // namespace

Mark mark_end(const Stream& stream) noexcept {
  const std::uint64_t ticket = stream.last_ticket();
  return stream.has_passed(ticket) ? Mark::passed : Mark{ticket << slot_bits | stream.slot()};
}

Position locate(Mark mark) noexcept {
  const auto bits = static_cast<std::uint64_t>(mark);
  Stream* stream = in_slot(static_cast<std::uint32_t>(bits % slot_limit));
  // The latest ticket with those low bits. For a mark that is 2^44 steps old this is too late a
  // position, which is still correct to wait for.
  const std::uint64_t last = stream->last_ticket();
  return {stream, last - ((last - (bits >> slot_bits)) & ticket_mask)};
}

void open_devices(std::int32_t count) {
  if (pthread_atfork([] { list_mutex.lock(); }, [] { list_mutex.unlock(); }, enter_child) != 0) {
    throw std::bad_alloc();
  }
  reset_thread_pool();
  addresses = new std::unordered_set<void*>();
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
  for (KeptFailure& failure : device_streams[device].failures) {
    failure.stream = failure.stream == &stream ? nullptr : failure.stream;
  }
  stream.open();
  return stream;
}

void destroy_stream(Stream& stream) noexcept {
  stream.close();
}

Stream* find_stream(void* address) noexcept {
  const std::lock_guard lock(list_mutex);
  auto* stream = static_cast<Stream*>(address);
  return addresses->contains(address) && stream->is_open() ? stream : nullptr;
}

void synchronize_device(std::int32_t device) {
  // All the ends are taken first, so as not to wait for work that is queued meanwhile.
  for (const Position& end : busy_ends(device_streams[device])) {
    end.stream->wait_for(end.ticket);
  }
}

void keep_failure(const Stream& stream, std::string reason) {
  DeviceStreams& streams = device_streams[stream.device()];
  const std::lock_guard lock(list_mutex);
  if (std::ranges::count(streams.failures, &stream, &KeptFailure::stream) == 0) {
    streams.failures.push_back({&stream, std::move(reason)});
    streams.has_failures = true;
  }
}

std::optional<std::string> take_failure(std::int32_t device, const Stream* stream) {
  DeviceStreams& streams = device_streams[device];
  if (!streams.has_failures) {
    return std::nullopt;
  }
  const std::lock_guard lock(list_mutex);
  const auto found = stream != nullptr
                         ? std::ranges::find(streams.failures, stream, &KeptFailure::stream)
                         : streams.failures.begin();
  if (found == streams.failures.end()) {
    return std::nullopt;
  }
  std::string reason = std::move(found->reason);
  streams.failures.erase(found);
  streams.has_failures = !streams.failures.empty();
  return reason;
}

}  // namespace plugpu::cpu
