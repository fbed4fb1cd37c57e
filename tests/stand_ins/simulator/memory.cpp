#include "simulator/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "simulator/capture.hpp"
#include "simulator/engine.hpp"
#include "simulator/settings.hpp"
#include "simulator/streams.hpp"
#include "simulator/virtual_memory.hpp"

namespace standin {
namespace {

using Ranges = std::map<std::uintptr_t, Range>;

constexpr unsigned portable_flag = 1;
constexpr unsigned read_only_flag = 8;

// New memory starts with rubbish, but only this much of it: touching more costs time.
constexpr std::size_t rubbish_size = 256 << 10;
constexpr int rubbish_byte = 0xa5;

// CUDA stages a pageable upload of up to this size without waiting for the stream.
constexpr std::size_t inline_upload_limit = 64 << 10;

// CU_DEVICE_ATTRIBUTE_MAX_PITCH, and hipDeviceProp_t::memPitch.
constexpr std::size_t max_pitch = INT32_MAX;

char* map_pages(std::size_t size, int protection) {
  void* pages = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, Code::out_of_memory);
  return static_cast<char*>(pages);
}

// Linux refuses a lasting pin for writing of a read-only page, and of one that it writes back to a
// disk. The files behind shared memory are on none.
bool refuses_pin_for_writing(std::uintptr_t start, std::size_t size) {
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
  char dash = 0;
  for (std::string rights, rest; maps >> std::hex >> from >> dash >> to >> rights &&
                                 std::getline(maps, rest) && from < start + size;) {
    const auto names = [&](const char* path) { return rest.find(path) != std::string::npos; };
    const bool is_written_back =
        rights.ends_with('s') && !names(" /dev/") && !names(" /memfd:") && !names(" /SYSV");
    if (to > start && (!rights.starts_with("rw") || is_written_back)) {
      return true;
    }
  }
  return false;
}

struct Located {
  const Range* range = nullptr;
  char* bytes = nullptr;
};

Located locate_in(const Ranges& ranges, Address address, std::size_t size) {
  const auto after = ranges.upper_bound(address.value);
  if (after == ranges.begin()) {
    return {};
  }
  const auto& [start, range] = *std::prev(after);
  const std::size_t offset = address.value - start;
  if (offset >= range.size) {
    return {};
  }
  require(size <= range.size - offset, Code::invalid_value,
          "the range runs past the end of its allocation or registration");
  return {&range, range.bytes + offset};
}

char* pinned_bytes(const Context& context, Address address, std::size_t size) {
  const Located found = locate_in(machine().registrations, address, size);
  const bool visible = found.range != nullptr &&  //
                       (found.range->portable || found.range->context == &context);
  return visible ? found.bytes : nullptr;
}

// -1 if it is not device memory.
int device_of(Address address, std::size_t size) {
  const Range* range = locate_in(machine().allocations, address, size).range;
  return range != nullptr ? range->context->device : find_mapped(address, size).device;
}

bool is_pageable(const Context& context, Place place, Address address, std::size_t size) {
  const bool on_device = device_of(address, size) >= 0;
  const bool pinned = pinned_bytes(context, address, size) != nullptr;
  require(place != Place::device || on_device || pinned, Code::invalid_value,
          "the address is not device memory");
  require(place != Place::host || !on_device, Code::invalid_value,
          "the address is not host memory");
  return !on_device && !pinned;
}

// A copy engine reaches every device, through the host if need be.
char* copy_bytes(const Context& context, Address address, std::size_t size) {
  char* on_device = locate_in(machine().allocations, address, size).bytes;
  return on_device != nullptr ? on_device : reach(context, address, size);
}

std::uint64_t* counter_at(const Context& context, Address counter) {
  return reach(context, reinterpret_cast<std::uint64_t*>(counter.pointer()), 1);
}

}  // namespace

char* reach(const Context& context, Address address, std::size_t size) {
  if (const Located found = locate_in(machine().allocations, address, size); found.range) {
    require(found.range->context == &context || context.peers.contains(found.range->context),
            Code::invalid_value, "the memory is another device's, without peer access");
    return found.bytes;
  }
  if (const Mapped mapped = find_mapped(address, size); mapped.bytes != nullptr) {
    require(mapped.access.contains(context.device), Code::invalid_value,
            "the device has not been given access to the pages");
    return mapped.bytes;
  }
  char* pinned = pinned_bytes(context, address, size);
  require(pinned != nullptr, Code::invalid_value, "the memory is not allocated or registered");
  return pinned;
}

std::uint64_t free_memory(int device) {
  const Device& found = device_at(device);
  const std::uint64_t total = machine().memory_per_device;
  return total - std::min(total, found.allocated + found.occupied);
}

void memory_info(Out<std::size_t> free, Out<std::size_t> total) {
  free.set_if_wanted(free_memory(usable(current_context()).device));
  total.set_if_wanted(machine().memory_per_device);
}

void memory_allocate(Out<void*> memory, std::size_t size) {
  Context& context = usable(current_context());
  require(size > 0, Code::invalid_value, "the size is 0");
  refuse_unsafe_call();
  require(size <= free_memory(context.device), Code::out_of_memory);
  char* address = map_pages(size, PROT_NONE);
  char* bytes = map_pages(size, PROT_READ | PROT_WRITE);
  std::memset(bytes, rubbish_byte, std::min(size, rubbish_size));
  machine().allocations[Address(address).value] = {&context, size, bytes};
  device_at(context.device).allocated += size;
  memory.set(address);
}

void memory_free(Address memory) {
  const auto allocation = [&] {
    const auto found = machine().allocations.find(memory.value);
    require(found != machine().allocations.end(), Code::invalid_value, "no such allocation");
    return found->second;
  };
  require(allocation().context == &current_context(), Code::invalid_context,
          "the memory is not of the current context");
  refuse_unsafe_call();
  await(*allocation().context);
  const Range range = allocation();
  usable(*range.context);
  munmap(memory.pointer(), range.size);
  munmap(range.bytes, range.size);
  device_at(range.context->device).allocated -= range.size;
  machine().allocations.erase(memory.value);
}

void host_register(void* memory, std::size_t size, unsigned flags) {
  Context& context = usable(current_context());
  require(memory != nullptr && size > 0, Code::invalid_value, "the range is empty");
  refuse_unsafe_call();
  Ranges& ranges = machine().registrations;
  const std::uintptr_t start = Address(memory).value;
  if (const auto after = ranges.lower_bound(start + size); after != ranges.begin()) {
    const auto& [other, range] = *std::prev(after);
    require(other + range.size <= start, Code::already_registered,
            rules().refuses_second_registration ? nullptr : "the memory is registered twice");
  }
  const bool read_only = (flags & read_only_flag) != 0;
  require(!read_only || rules().registers_read_only, Code::invalid_value,
          "this flag asks for coarse-grained memory");
  require(read_only || !refuses_pin_for_writing(start, size), Code::invalid_value);
  if (const std::int64_t limit = number_setting("PINNED_MIB", 0); limit > 0) {
    std::size_t pinned = size;
    for (const auto& [other, range] : ranges) {
      pinned += range.size;
    }
    require(std::cmp_less_equal(pinned, limit * mebibyte), rules().past_pinning_limit);
  }
  ranges[start] = {&context, size, static_cast<char*>(memory), (flags & portable_flag) != 0,
                   read_only};
}

void host_unregister(void* memory) {
  usable(current_context());
  refuse_unsafe_call();
  require(machine().registrations.contains(Address(memory).value), Code::not_registered);
  // By index, since another thread may add a context while this one sleeps.
  for (std::size_t index = 0; index < machine().contexts.size(); ++index) {  // NOLINT
    if (rules().releasing_waits_for_device) {
      await(machine().contexts[index]);
    }
  }
  machine().registrations.erase(Address(memory).value);
}

void host_device_pointer(Out<void*> device_pointer, void* memory, unsigned flags) {
  require(flags == 0, Code::invalid_value, "unknown flags");
  require(pinned_bytes(usable(current_context()), memory, 1) != nullptr, Code::invalid_value);
  device_pointer.set(memory);
}

void can_access_peer(Out<int> can, int device, int peer) {
  const bool distinct = &device_at(device) != &device_at(peer);
  can.set(distinct && number_setting("PEER", 1) != 0 ? 1 : 0);
}

void enable_peer_access(const Context& peer) {
  Context& context = usable(current_context());
  require(peer.active, Code::invalid_context, "the peer's context is not retained");
  int can = 0;
  can_access_peer(&can, context.device, peer.device);
  require(can != 0, Code::peer_unsupported, "the devices are not peers");
  require(context.peers.insert(&peer).second, Code::peer_already_enabled);
}

void copy_between(Place to, Address destination, Place from, Address source, std::size_t size,
                  void* stream) {
  const std::shared_ptr<Stream> queue = current_stream_at(stream);
  Context* context = queue->context;
  const bool to_pageable = is_pageable(*context, to, destination, size);
  const bool from_pageable = is_pageable(*context, from, source, size);
  const Range* written = locate_in(machine().registrations, destination, size).range;
  require(written == nullptr || !written->read_only, Code::invalid_value,
          "the destination is registered as read-only");
  if (to_pageable || from_pageable) {
    refuse_if_captured(*queue);
  }
  std::shared_ptr<const std::string> staged;
  if (from_pageable && !rules().copies_in_place) {
    if (size > inline_upload_limit) {
      await(tail(*queue));
    }
    staged = std::make_shared<const std::string>(source.pointer(), size);
  }
  const auto marker = submit(
      queue, {.run = [=] {
        const char* from_bytes =
            from_pageable ? source.pointer() : copy_bytes(*context, source, size);
        std::memmove(to_pageable ? destination.pointer() : copy_bytes(*context, destination, size),
                     staged ? staged->data() : from_bytes, size);
      }});
  if (to_pageable && !rules().copies_in_place) {
    await(marker);
  }
  usable(*context);
}

void copy_rows(Pitched to, Pitched from, std::size_t width, std::size_t height, void* stream) {
  const std::shared_ptr<Stream> queue = current_stream_at(stream);
  Context* context = queue->context;
  require(width > 0 && height > 0, Code::not_supported);
  const auto span = [=](const Pitched& end) { return (height - 1) * end.pitch + width; };
  for (const Pitched& end : {to, from}) {
    require(end.pitch >= width && end.pitch <= max_pitch, Code::invalid_value, "bad pitch");
    require(!is_pageable(*context, end.place, end.address, span(end)), Code::not_supported);
    reach(*context, end.address, span(end));
  }
  submit(queue, {.run = [=] {
           char* destination = reach(*context, to.address, span(to));
           const char* source = reach(*context, from.address, span(from));
           for (std::size_t row = 0; row < height; ++row) {
             std::memcpy(destination + row * to.pitch, source + row * from.pitch, width);
           }
         }});
}

void copy_peer(Address destination, int destination_device, Address source, int source_device,
               std::size_t size, void* stream) {
  require(device_of(destination, size) == destination_device &&
              device_of(source, size) == source_device,
          Code::invalid_value, "the memory is not of the device that was named");
  copy_between(Place::device, destination, Place::device, source, size, stream);
}

void set_bytes(Address memory, unsigned char value, std::size_t size, void* stream) {
  const std::shared_ptr<Stream> queue = current_stream_at(stream);
  const Context* context = queue->context;
  reach(*context, memory, size);
  submit(queue, {.run = [=] { std::memset(reach(*context, memory, size), value, size); }});
}

void wait_value(void* stream, Address counter, std::uint64_t value, unsigned flags) {
  require(flags == 0, Code::not_supported);
  const std::shared_ptr<Stream> queue = current_stream_at(stream);
  const Context* context = queue->context;
  counter_at(*context, counter);
  submit(queue, {.ready = [=] {
           const std::uint64_t now =
               __atomic_load_n(counter_at(*context, counter), __ATOMIC_ACQUIRE);
           return static_cast<std::int64_t>(now - value) >= 0;
         }});
}

void write_value(void* stream, Address counter, std::uint64_t value, unsigned flags) {
  require(flags == 0, Code::not_supported);
  const std::shared_ptr<Stream> queue = current_stream_at(stream);
  const Context* context = queue->context;
  counter_at(*context, counter);
  submit(queue, {.run = [=] {
           __atomic_store_n(counter_at(*context, counter), value, __ATOMIC_RELEASE);
         }});
}

}  // namespace standin
