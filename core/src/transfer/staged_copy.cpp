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

// For a backend that cannot pin. NVIDIA's OpenCL is faster by itself at 4 and at 16 MiB.
constexpr std::size_t smallest_download_staged_in_driver_memory = 64 * mib;

// As with CUDA, an upload of up to this size does not wait for the stream.
constexpr std::size_t largest_queued_upload = std::size_t{64} << 10;

constexpr std::size_t most_staging_threads = 8;
constexpr std::size_t least_for_a_thread = mib / 2;

// Enough pieces for the link and the threads to overlap, and few enough to wake them seldom.
std::size_t piece_size_for(std::size_t size) noexcept {
  constexpr std::size_t wanted_pieces = 8;
  if (size < smallest_staged_copy) {  // Rows with gaps, which the calling thread packs alone.
    return mib / 4;
  }
  return std::clamp(size / wanted_pieces / mib * mib, 4 * mib, 16 * mib);
}

// The link works on one half of the pinned memory while the threads have the other. Only the
// calling thread calls the driver, whose lock the others would queue for.
class StagedCopy {
 public:
  static constexpr std::size_t halves = 2;

  StagedCopy(Stream& stream, const Pieces& pieces, void* staging)
      : stream_(stream),
        pieces_(pieces),
        staging_(nullptr, staging),
        moved_{PooledEvent(stream.device), PooledEvent(stream.device)} {}

  void upload(const Region& destination, const Region& source) {
    const std::size_t size = source.size();
    for (std::size_t index = 0; index < pieces_.count(); ++index) {
      if (index >= halves) {
        moved(index).synchronize();
      }
      copy_on_threads(slot(index), source.part(pieces_[index]));
      if (index == 0 && size > largest_queued_upload && size < smallest_staged_copy) {
        stream_.wait();  // So that one stream's uploads cannot pile up staging memory.
      }
      queue_copy(stream_, destination.part(pieces_[index]), slot(index));
      if (index + halves < pieces_.count()) {
        moved(index).record(stream_.native);
      }
    }
  }

  void download(const Region& destination, const Region& source) {
    queue(0, slot(0), source.part(pieces_[0]));
    for (std::size_t index = 0; index < pieces_.count(); ++index) {
      if (const std::size_t next = index + 1; next < pieces_.count()) {
        queue(next, slot(next), source.part(pieces_[next]));
      }
      moved(index).synchronize();
      copy_on_threads(destination.part(pieces_[index]), slot(index));
    }
  }

 private:
  // Each of these takes the index of a piece.
  [[nodiscard]] Region slot(std::size_t index) const {
    const Window piece = pieces_[index];
    return {staging_ + index % halves * pieces_.slot_size(), piece.rows, piece.row_size,
            piece.row_size};
  }
  [[nodiscard]] const PooledEvent& moved(std::size_t index) const {
    return moved_.at(index % halves);
  }

  void queue(std::size_t index, const Region& destination, const Region& source) {
    queue_copy(stream_, destination, source);
    moved(index).record(stream_.native);
  }

  Stream& stream_;
  Pieces pieces_;
  Place staging_;
  std::array<PooledEvent, halves> moved_;
};

bool gains_from_staging(Device& device, std::size_t size, bool is_download) {
  const Backend& backend = *device.backend;
  if (size < smallest_staged_copy || backend.has(PLUGPU_PLUGIN_HOST_MEMORY)) {
    return false;
  }
  const bool has_faster_memory =
      backend.ext.pinning.pin != nullptr ||
      (backend.ext.host_memory.allocate != nullptr &&
       device_info(device).kind != PLUGPU_DEVICE_KIND_CPU &&
       (!is_download || size >= smallest_download_staged_in_driver_memory));
  return has_faster_memory && worker_limit() >= 2;
}

bool is_small_upload(const Region& destination) {
  return destination.start.device != nullptr && destination.size() <= largest_queued_upload;
}

// False, with nothing done, if no pinned memory can be had.
bool try_staged_copy(Stream& stream, const Region& destination, const Region& source) {
  const Pieces pieces(source, piece_size_for(source.size()));
  const std::size_t staging_size = pieces.room_for(StagedCopy::halves);
  Allocation staging;
  if (!attempt(PLUGPU_LOG_INFO, "getting memory to stage a copy",
               [&] { staging.reset(try_allocate_pinned(stream.device, staging_size)); }) ||
      staging == nullptr) {
    return false;
  }
  const auto keep_for_queued_pieces = [&] {
    use_host_range(Target(stream), staging.get(), staging_size, "staging");
  };
  StagedCopy copy(stream, pieces, staging.get());
  try {
    if (destination.start.device == nullptr) {
      copy.download(destination, source);
    } else if (source.size() < smallest_staged_copy) {
      keep_for_queued_pieces();
      copy.upload(destination, source);
    } else {
      copy.upload(destination, source);
      stream.wait();
    }
  } catch (...) {
    keep_for_queued_pieces();
    throw;
  }
  return true;
}

void copy_pageable_piece(Stream& stream, Place destination, Place source, std::size_t size) {
  if (gains_from_staging(stream.device, size, destination.device == nullptr) &&
      try_staged_copy(stream, {destination, size}, {source, size})) {
    return;
  }
  plugpu_copy_arguments arguments = copy_arguments(destination, source, size);
  arguments.flags = PLUGPU_COPY_PAGEABLE;
  call_on(stream.device, "copy", stream.device.backend->table.copy, stream.native, &arguments);
}

// Pinned in part, or not for this backend. Earlier work of the stream may yet write such memory,
// and a driver that does know it only queues the copy.
bool is_half_pinned(const PinnedAccess& pinned, const std::byte* memory) {
  return !pinned.covers_none() || is_pinned_buffer(memory);
}

}  // namespace

void copy_on_threads(const Region& destination, const Region& source) {
  // Small shares, so that a thread that wakes late leaves its part to the others.
  constexpr std::size_t share = std::size_t{128} << 10;
  struct Job {
    const Region& destination;
    const Region& source;
    Pieces shares;
    std::atomic<std::size_t> next{0};
  } job{destination, source, Pieces(source, share)};
  const auto work = [](void* user, std::uint64_t /*thread*/) {
    Job& whole = *static_cast<Job*>(user);
    for (std::size_t index = 0; (index = whole.next.fetch_add(1)) < whole.shares.count();) {
      const Region to = whole.destination.part(whole.shares[index]);
      const Region from = whole.source.part(whole.shares[index]);
      for (std::size_t row = 0; row < to.rows; ++row) {
        std::memcpy(to.row(row).data, from.row(row).data, to.row_size);
      }
    }
  };
  parallel_for(std::clamp<std::size_t>(source.size() / least_for_a_thread, 1, most_staging_threads),
               work, &job);
}

void copy_pageable(Stream& stream, Place destination, Place source, std::size_t size) {
  const std::byte* on_host = destination.device == nullptr ? destination.data : source.data;
  const PinnedAccess pinned(on_host, size);
  if (!is_half_pinned(pinned, on_host)) [[likely]] {
    copy_pageable_piece(stream, destination, source, size);
    return;
  }
  stream.wait();
  std::size_t at = 0;
  for (const std::size_t length : pinned.piece_sizes()) {
    copy_pageable_piece(stream, destination + at, source + at, length);
    at += length;
  }
  stream.wait();
}

void copy_pageable(Stream& stream, const Region& destination, const Region& source) {
  if (!destination.has_gaps() && !source.has_gaps()) {
    copy_pageable(stream, destination.start, source.start, source.size());
    return;
  }
  const Region& on_host = host_end(destination, source);
  if (is_half_pinned(PinnedAccess(on_host.start.data, on_host.span()), on_host.start.data)) {
    stream.wait();
  }
  if (stream.device.backend->has(PLUGPU_PLUGIN_HOST_MEMORY) && !is_small_upload(destination) &&
      try_queue_copy(stream, destination, source)) {
    stream.wait();
  } else if (!try_staged_copy(stream, destination, source)) {
    for (std::size_t row = 0; row < source.rows; ++row) {
      copy_pageable(stream, destination.row(row), source.row(row), source.row_size);
    }
  }
}

}  // namespace plugpu::core
