#include "transfer/staged_copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "diagnostics/attempt.hpp"
#include "loader/registry.hpp"
#include "memory/access.hpp"
#include "memory/allocator.hpp"
#include "memory/pinned_ranges.hpp"
#include "memory/sizes.hpp"
#include "platform/workers.hpp"

namespace plugpu::core {
namespace {

// Below this, waking threads costs more than they gain.
constexpr std::size_t smallest_staged_copy = 4 * mib;

constexpr std::size_t most_staging_threads = 8;
constexpr std::size_t least_for_a_thread = mib / 2;

// Enough pieces for the link and the threads to overlap, and few enough to wake them seldom.
std::size_t piece_size_for(std::size_t size) noexcept {
  constexpr std::size_t wanted_pieces = 8;
  return std::clamp(size / wanted_pieces / mib * mib, 4 * mib, 16 * mib);
}

void copy_on_threads(std::byte* destination, const std::byte* source, std::size_t size) {
  // Small shares, so that a thread that wakes late leaves its part to the others.
  static constexpr std::size_t share = std::size_t{128} << 10;
  struct Job {
    std::byte* destination;
    const std::byte* source;
    std::size_t size;
    std::atomic<std::size_t> next{0};
  } job{destination, source, size};
  const auto work = [](void* user, std::uint64_t /*thread*/) {
    Job& whole = *static_cast<Job*>(user);
    for (std::size_t at = 0; (at = whole.next.fetch_add(share)) < whole.size;) {
      std::memcpy(whole.destination + at, whole.source + at, std::min(share, whole.size - at));
    }
  };
  parallel_for(std::clamp<std::size_t>(size / least_for_a_thread, 1, most_staging_threads), work,
               &job);
}

// The link works on one half of the pinned memory while the threads have the other. Only the
// calling thread calls the driver, whose lock the others would queue for.
class StagedCopy {
 public:
  StagedCopy(Stream& stream, std::size_t size, void* staging)
      : stream_(stream),
        size_(size),
        piece_size_(piece_size_for(size)),
        staging_(nullptr, staging),
        moved_{PooledEvent(stream.device), PooledEvent(stream.device)} {}

  static std::size_t staging_size(std::size_t size) noexcept {
    return std::min(size, 2 * piece_size_for(size));
  }

  void upload(Place destination, Place source) {
    for (std::size_t at = 0; at < size_; at += piece_size_) {
      if (at >= 2 * piece_size_) {
        moved(at).synchronize();
      }
      copy_on_threads(slot(at).data, source.data + at, length(at));
      queue(at, destination + at, slot(at));
    }
    stream_.wait();
  }

  void download(Place destination, Place source) {
    queue(0, slot(0), source);
    for (std::size_t at = 0; at < size_; at += piece_size_) {
      if (const std::size_t next = at + piece_size_; next < size_) {
        queue(next, slot(next), source + next);
      }
      moved(at).synchronize();
      copy_on_threads(destination.data + at, slot(at).data, length(at));
    }
  }

 private:
  // Each of these takes the offset of a piece.
  [[nodiscard]] std::size_t half(std::size_t at) const { return at / piece_size_ % 2; }
  [[nodiscard]] Place slot(std::size_t at) const { return staging_ + half(at) * piece_size_; }
  [[nodiscard]] const PooledEvent& moved(std::size_t at) const { return moved_.at(half(at)); }
  [[nodiscard]] std::size_t length(std::size_t at) const {
    return std::min(piece_size_, size_ - at);
  }

  void queue(std::size_t at, Place destination, Place source) {
    queue_copy(stream_, destination, source, length(at));
    moved(at).record(stream_.native);
  }

  Stream& stream_;
  std::size_t size_;
  std::size_t piece_size_;
  Place staging_;
  std::array<PooledEvent, 2> moved_;
};

// False, with nothing done, if threads would not help or no pinned memory can be had.
bool try_staged_copy(Stream& stream, Place destination, Place source, std::size_t size) {
  const Backend& backend = *stream.device.backend;
  const bool has_fast_memory = backend.ext.pinning.pin != nullptr ||
                               (backend.ext.host_memory.allocate != nullptr &&
                                device_info(stream.device).kind != PLUGPU_DEVICE_KIND_CPU);
  if (!has_fast_memory || backend.has(PLUGPU_PLUGIN_HOST_MEMORY)) {
    return false;
  }
  const std::size_t staging_size = StagedCopy::staging_size(size);
  Allocation staging;
  if (worker_limit() < 2 ||
      !attempt(PLUGPU_LOG_INFO, "getting memory to stage a copy",
               [&] { staging.reset(try_allocate_pinned(stream.device, staging_size)); }) ||
      staging == nullptr) {
    return false;
  }
  StagedCopy copy(stream, size, staging.get());
  try {
    if (destination.device != nullptr) {
      copy.upload(destination, source);
    } else {
      copy.download(destination, source);
    }
  } catch (...) {
    use_host_range(Target(stream), staging.get(), staging_size,
                   "staging");  // Pieces may be queued.
    throw;
  }
  return true;
}

void copy_pageable_piece(Stream& stream, Place destination, Place source, std::size_t size) {
  if (size >= smallest_staged_copy && try_staged_copy(stream, destination, source, size)) {
    return;
  }
  plugpu_copy_arguments arguments = copy_arguments(destination, source, size);
  arguments.flags = PLUGPU_COPY_PAGEABLE;
  call_on(stream.device, "copy", stream.device.backend->table.copy, stream.native, &arguments);
}

}  // namespace

void copy_pageable(Stream& stream, Place destination, Place source, std::size_t size) {
  const std::byte* on_host = host_end(destination, source).data;
  const PinnedAccess pinned(on_host, size);
  if (pinned.covers_none() && !is_pinned_buffer(on_host)) [[likely]] {
    copy_pageable_piece(stream, destination, source, size);
    return;
  }
  // Pinned in part, or not for this backend. Earlier work of the stream may yet write it, and a
  // driver that does know it only queues the copy.
  stream.wait();
  std::size_t at = 0;
  for (const std::size_t length : pinned.piece_sizes()) {
    copy_pageable_piece(stream, destination + at, source + at, length);
    at += length;
  }
  stream.wait();
}

}  // namespace plugpu::core
