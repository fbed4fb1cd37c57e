#include "transfer/copy.hpp"

#include <cstring>

#include "memory/access.hpp"
#include "memory/pinned_ranges.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/fence.hpp"
#include "runtime/peer_wait.hpp"
#include "runtime/synchronize.hpp"
#include "transfer/staged_copy.hpp"
#include "transfer/through_host.hpp"

namespace plugpu::core {
namespace {

constexpr const char* destination_role = "the destination";
constexpr const char* source_role = "the source";
constexpr const char* ordinary_copy =
    "a copy with ordinary host memory, unlike one with a pinned buffer,";

void refuse_overlap(Place destination, Place source, std::size_t size) {
  const auto to = reinterpret_cast<std::uintptr_t>(destination.data);
  const auto from = reinterpret_cast<std::uintptr_t>(source.data);
  if (std::max(to, from) - std::min(to, from) < size) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "the source and the destination of a copy overlap");
  }
}

// False, with nothing queued, unless the host's side is pinned for the target's backend.
bool queue_if_pinned(const Target& target, Place destination, Place source, std::size_t size,
                     HostMemory kind) {
  if (kind == HostMemory::pinned) {
    queue_copy(target.stream, destination, source, size);
    return true;
  }
  const PinnedAccess pinned(host_end(destination, source).data, size);
  if (destination.device == nullptr && pinned.has_read_only_part()) {
    fail(PLUGPU_INVALID_ARGUMENT, "the destination was read-only when it was pinned");
  }
  if (!pinned.covers_all() || !pinned.use_on(target)) {
    return false;
  }
  std::size_t at = 0;
  for (const std::size_t length : pinned.piece_sizes()) {
    queue_copy(target.stream, destination + at, source + at, length);
    at += length;
  }
  return true;
}

void copy_to_host(Place destination, Place source, std::size_t size) {
  const Target target(current_stream(*source.device));
  const Outcome values = use_device_range(target, source.data, size, source_role);
  const HostMemory kind = use_host_range(target, destination.data, size, destination_role);
  refuse_overlap(destination, source, size);
  if (queue_if_pinned(target, destination, source, size, kind)) {
    depend_on(target.stream, values);
    return;
  }
  target.refuse_capture(ordinary_copy);
  synchronize_in(target.stream, values,
                 [&] { copy_pageable(target.stream, destination, source, size); });
}

void copy_from_host(Place destination, Place source, std::size_t size) {
  const Target target(current_stream(*destination.device));
  const Outcome before = use_device_range(target, destination.data, size, destination_role);
  const HostMemory kind = use_host_range(target, source.data, size, source_role);
  refuse_overlap(destination, source, size);
  if (queue_if_pinned(target, destination, source, size, kind)) {
    // The program writes pinned memory unseen, so it is as right as all that the stream waited for.
    note_written(target, destination.data, size, before, outcome_of(target.stream));
    return;
  }
  target.refuse_capture(ordinary_copy);
  copy_pageable(target.stream, destination, source, size);
  note_written(target, destination.data, size, before, {});
}

Outcome copy_between_two(Stream& to, Place destination, Stream& from, Place source,
                         std::size_t size) {
  if (to.device.backend == from.device.backend) {
    order_after(to, from);
    const plugpu_copy_arguments arguments = copy_arguments(destination, source, size);
    if (call_if_supported(to.device, "copy", to.device.backend->table.copy, to.native,
                          &arguments)) {
      order_after(from, to);
      return outcome_of_peer(to, from.device);
    }
  }
  return copy_through_host(to, destination, from, source, size);
}

void copy_between_devices(Place destination, Place source, std::size_t size) {
  const Target to(current_stream(*destination.device));
  const Target from =
      destination.device == source.device ? to : Target(current_stream(*source.device));
  const Outcome before = use_device_range(to, destination.data, size, destination_role);
  Outcome values = use_device_range(from, source.data, size, source_role);
  refuse_overlap(destination, source, size);
  if (destination.device == source.device) {
    queue_copy(to.stream, destination, source, size);
  } else {
    for (const Target* target : {&to, &from}) {
      target->refuse_capture("a copy between two devices");
    }
    try {
      values = Outcome::both(values,
                             copy_between_two(to.stream, destination, from.stream, source, size));
    } catch (const Failure& failure) {
      if (failure.status() == PLUGPU_DEVICE_LOST) {  // A part may be queued, and bring rubbish.
        note_written(to, destination.data, size, before,
                     Outcome::failed(std::make_shared<const Failure>(failure)));
      }
      throw;
    }
    depend_on(to.stream, outcome_of(from.stream));
  }
  note_written(to, destination.data, size, before, values);
  depend_on(to.stream, values);
}

void copy_within_host(Place destination, Place source, std::size_t size) {
  check_host_range(destination.data, size, destination_role);
  check_host_range(source.data, size, source_role);
  refuse_overlap(destination, source, size);
  std::memcpy(destination.data, source.data, size);
}

}  // namespace

void copy(Place destination, Place source, std::size_t size) {
  if (destination.device != nullptr && source.device != nullptr) {
    copy_between_devices(destination, source, size);
  } else if (destination.device != nullptr) {
    copy_from_host(destination, source, size);
  } else if (source.device != nullptr) {
    copy_to_host(destination, source, size);
  } else {
    copy_within_host(destination, source, size);
  }
}

}  // namespace plugpu::core
