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
constexpr const char* pageable_copy =
    "a copy with pageable host memory, unlike one with a pinned buffer,";

void refuse_overlap(const Region& destination, const Region& source) {
  if (overlap(destination, source)) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "the source and the destination of a copy overlap");
  }
}

// Outcomes are kept for whole spans, so the gaps must keep theirs.
void note_copied(const Target& target, const Region& destination, const Outcome& before,
                 const Outcome& after) {
  if (destination.has_gaps()) {
    note_written(target, destination.start.data, destination.span(), before,
                 Outcome::both(before, after));
  } else {
    note_written(target, destination.start.data, destination.span(), before, after);
  }
}

// False, with nothing queued, unless the host's side is pinned for the target's backend.
bool queue_if_pinned(const Target& target, const Region& destination, const Region& source,
                     HostMemory kind) {
  if (kind == HostMemory::pinned) {
    queue_copy(target.stream, destination, source);
    return true;
  }
  const Region& on_host = host_end(destination, source);
  const PinnedAccess pinned(on_host.start.data, on_host.span());
  if (destination.start.device == nullptr && pinned.has_read_only_part()) {
    fail(PLUGPU_INVALID_ARGUMENT, "the destination was read-only when it was pinned");
  }
  if (!pinned.covers_all() || !pinned.use_on(target)) {
    return false;
  }
  std::size_t at = 0;
  for (const std::size_t length : pinned.piece_sizes()) {
    for_each_window(on_host, at, at + length, [&](const Window& window) {
      queue_copy(target.stream, destination.part(window), source.part(window));
    });
    at += length;
  }
  return true;
}

void copy_to_host(const Region& destination, const Region& source) {
  const Target target(current_stream(*source.start.device));
  const Outcome values = use_device_range(target, source.start.data, source.span(), source_role);
  const HostMemory kind =
      use_host_range(target, destination.start.data, destination.span(), destination_role);
  refuse_overlap(destination, source);
  if (queue_if_pinned(target, destination, source, kind)) {
    depend_on(target.stream, values);
    return;
  }
  target.refuse_capture(pageable_copy);
  synchronize_in(target.stream, values, [&] { copy_pageable(target.stream, destination, source); });
}

void copy_from_host(const Region& destination, const Region& source) {
  const Target target(current_stream(*destination.start.device));
  const Outcome before =
      use_device_range(target, destination.start.data, destination.span(), destination_role);
  const HostMemory kind = use_host_range(target, source.start.data, source.span(), source_role);
  refuse_overlap(destination, source);
  if (queue_if_pinned(target, destination, source, kind)) {
    // The program writes pinned memory unseen, so it is as right as all that the stream waited for.
    note_copied(target, destination, before, outcome_of(target.stream));
    return;
  }
  target.refuse_capture(pageable_copy);
  copy_pageable(target.stream, destination, source);
  note_copied(target, destination, before, {});
}

Outcome copy_between_two(Stream& to, const Region& destination, Stream& from,
                         const Region& source) {
  if (to.device.backend == from.device.backend) {
    order_after(to, from);
    if (try_queue_copy(to, destination, source)) {
      order_after(from, to);
      return outcome_of_peer(to, from.device);
    }
  }
  return copy_through_host(to, destination, from, source);
}

void copy_between_devices(const Region& destination, const Region& source) {
  const Target to(current_stream(*destination.start.device));
  const Target from = destination.start.device == source.start.device
                          ? to
                          : Target(current_stream(*source.start.device));
  const Outcome before =
      use_device_range(to, destination.start.data, destination.span(), destination_role);
  Outcome values = use_device_range(from, source.start.data, source.span(), source_role);
  refuse_overlap(destination, source);
  if (destination.start.device == source.start.device) {
    queue_copy(to.stream, destination, source);
  } else {
    for (const Target* target : {&to, &from}) {
      target->refuse_capture("a copy between two devices");
    }
    try {
      values = Outcome::both(values, copy_between_two(to.stream, destination, from.stream, source));
    } catch (const Failure& failure) {
      if (failure.status() == PLUGPU_DEVICE_LOST) {  // A part may be queued, and bring rubbish.
        note_copied(to, destination, before,
                    Outcome::failed(std::make_shared<const Failure>(failure)));
      }
      throw;
    }
    depend_on(to.stream, outcome_of(from.stream));
  }
  note_copied(to, destination, before, values);
  depend_on(to.stream, values);
}

void copy_within_host(const Region& destination, const Region& source) {
  check_host_range(destination.start.data, destination.span(), destination_role);
  check_host_range(source.start.data, source.span(), source_role);
  refuse_overlap(destination, source);
  if (source.rows == 1) {
    std::memcpy(destination.start.data, source.start.data, source.row_size);
  } else {
    copy_on_threads(destination, source);
  }
}

}  // namespace

void copy(const Region& destination, const Region& source) {
  if (destination.start.device != nullptr && source.start.device != nullptr) {
    copy_between_devices(destination, source);
  } else if (destination.start.device != nullptr) {
    copy_from_host(destination, source);
  } else if (source.start.device != nullptr) {
    copy_to_host(destination, source);
  } else {
    copy_within_host(destination, source);
  }
}

}  // namespace plugpu::core
