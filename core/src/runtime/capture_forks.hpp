#pragma once

#include <cstdint>

#include "runtime/stream.hpp"

// A capture of ours that spreads over several streams, through events that are recorded in it.
namespace plugpu::core {

// Gives a serial number for the record, which is not 0 and is never used again.
std::uint64_t record_in_capture(Stream& stream);

// Both throw if that record's capture has ended. `stream` enters the capture if need be.
void wait_in_capture(Stream& stream, std::uint64_t serial);
plugpu_native_event native_in_capture(std::uint64_t serial);

// Makes later work on `waiter` follow what `producer`, of the same capture, has captured so far.
void order_in_capture(Stream& waiter, Stream& producer);

// For an operation on a stream in our capture, which the first stream must then wait for.
void note_captured_work(const Stream& stream);

// See CaptureOrder. `other` is the id of a stream in the capture of `stream`. These two may be
// called under an arena's Lock, and after the capture nothing follows anything.
StreamPosition captured_so_far(const Stream& stream, std::uint64_t other);
bool follows_in_capture(const Stream& stream, StreamPosition work);

// Whether the stream on which a capture began has waited for all work that we saw on its forks.
bool has_joined_forks(const Stream& origin);

// Makes it wait for them all, as far as it can. A driver cannot end a capture well otherwise.
void join_forks(Stream& origin) noexcept;

// For the end of the capture: lets go of a stream that it had forked to.
void release_fork(Stream& fork) noexcept;

}  // namespace plugpu::core
