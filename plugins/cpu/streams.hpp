#pragma once

// Every stream of the plugin. See Note [Tickets].

#include <cstdint>
#include <optional>
#include <string>

#include "stream.hpp"

namespace plugpu::cpu {

// A position in a stream, in one word so that an event can be recorded and read without a lock.
enum class Mark : std::uint64_t { passed = 0 };

// The position after the work that is queued so far.
Mark mark_end(const Stream& stream) noexcept;

// `mark` is not Mark::passed.
Position locate(Mark mark) noexcept;

// Call once, before any of the rest. It makes the default streams, and prepares for a fork.
void open_devices(std::int32_t count);

// The default stream if `native` is null.
Stream& stream_of(std::int32_t device, void* native) noexcept;

Stream& create_stream(std::int32_t device);
void destroy_stream(Stream& stream) noexcept;

// The open stream at `address`, or null. Any address may be asked about.
Stream* find_stream(void* address) noexcept;

void synchronize_device(std::int32_t device);

// Why a kernel failed, until a wait reports it. A stream keeps only its first.
void keep_failure(const Stream& stream, std::string reason);

// Forgets the one that it gives. A null `stream` stands for all of the device's, closed ones too.
std::optional<std::string> take_failure(std::int32_t device, const Stream* stream);

}  // namespace plugpu::cpu
