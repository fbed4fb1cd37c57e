#pragma once

#include "runtime/outcome.hpp"
#include "runtime/stream.hpp"

// Failures that happen in stream order, after the call that queued the work has returned, and that
// wait here to be reported: the loss of other devices (Note [Outcomes]), and host functions.
namespace plugpu::core {

void add_dependency(Stream& stream, const Outcome& outcome);
Outcome listed_outcome(Stream& stream);

// From now on the stream's work has failed if `outcome` does. Hold no Lock.
inline void depend_on(Stream& stream, const Outcome& outcome) {
  if (!outcome.has_succeeded()) [[unlikely]] {
    add_dependency(stream, outcome);
  }
}

// Of the work on other devices that the stream has depended on since it last reported a loss.
inline Outcome outcome_of(Stream& stream) {
  return stream.has_outcome.load(std::memory_order_acquire) ? listed_outcome(stream) : Outcome();
}

// For a caller that reports the failure of `outcome`, which outcome_of() gave before it waited.
void forget_outcome(Stream& stream, const Outcome& outcome);

// A loss that a stream of the device depends on, unless it or an earlier call has reported that.
SharedFailure take_loss(Device& device);

// Any thread. Calls no plugin.
void note_host_function_failure(Stream& stream, StreamPosition position, const char* words,
                                std::int32_t vendor_code) noexcept;

// Throws the failure of a kernel that left its device usable. Null stands for every stream.
void report_kernel_failure(Device& device, const plugpu_native_stream* stream);

// Throws the first of those that `covered` covers, and forgets the covered ones of its stream.
void report_host_function_failure(Device& device, StreamPosition covered);

}  // namespace plugpu::core
