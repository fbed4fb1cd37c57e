// The part of Pool that deals with a source which has refused.

#include <chrono>

#include "diagnostics/attempt.hpp"
#include "memory/pool.hpp"
#include "memory/snapshot.hpp"
#include "runtime/capture.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {
namespace {

using namespace std::chrono_literals;

// Both are bounded, since the other thread may be waiting for this one.
constexpr auto longest_wait_for_shortage = 200ms;
constexpr auto longest_wait_for_capture = 10s;

constexpr unsigned most_rounds = 64;

}  // namespace

// Otherwise other threads would take the room that one has just made.
void Pool::let_shortages_pass() const noexcept {
  shortages_.wait_until_zero(longest_wait_for_shortage);
}

Grant Pool::make_room(Arena& arena, const Request& request, Refusal& refusal) {
  // Emptying the cache is slow, and cannot help a request that is larger than the whole device.
  if (const std::uint64_t total = source_->capacity();
      (total != 0 && request.size > total) || request.size > rules_.largest_segment) {
    return {};
  }
  // No capture of ours begins for a while, or one after another could keep this out for ever.
  const InFlightCount::Entry urgent(state_of(device).shortages);
  const auto is_clear = [&] {
    return static_cast<bool>(CaptureExclusion(device, reach_of_waits(device)));
  };
  const bool is_own_capture = is_capturing_here() || (arena.stream != nullptr &&
                                                      capture_of(*arena.stream) != Capture::none);
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_capture;
  for (;;) {
    const bool was_clear = is_clear();
    const Grant grant = try_in_rounds(arena, request, refusal);
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (grant.block != nullptr || is_own_capture || !could_fit(request) ||
        (was_clear && is_clear()) || left <= 0ms || !wait_for(left, is_clear)) {
      return grant;
    }
  }
}

// A round in which other threads took or freed memory proves nothing.
Grant Pool::try_in_rounds(Arena& arena, const Request& request, Refusal& refusal) {
  const InFlightCount::Entry shortage(shortages_);
  for (unsigned round = 1;; ++round) {
    const std::uint64_t before = changes();
    const Grant grant = try_everything(arena, request, refusal);
    if (grant.block != nullptr || round == most_rounds || changes() == before ||
        !could_fit(request)) {
      return grant;
    }
  }
}

Grant Pool::try_everything(Arena& arena, const Request& request, Refusal& refusal) {
  wait_for_users();
  Grant grant = caching ? reuse(arena, request, Need::urgent) : Grant{};
  if (grant.block == nullptr) {
    release_idle();
    discarding_.wait_until_zero();  // Another thread may have got to the idle segments first.
    grant = add_memory(arena, request, refusal);
  }
  if (!caching) {
    return grant;
  }
  if (grant.block == nullptr && usual_segment_size(request) != request.size) {
    grant = add_segment(arena, request, request.size, refusal);
  }
  for (const SizeClass size_class : {SizeClass::small, SizeClass::large}) {
    if (grant.block == nullptr) {
      grant = reuse(arena, {request.asked, request.size, size_class}, Need::desperate);
    }
  }
  return grant;
}

// Whether it would, if the cache held nothing but what is live.
bool Pool::could_fit(const Request& request) {
  const plugpu_memory_stats figures = stats();
  const std::uint64_t capacity = source_->capacity();
  return figures.live_bytes + request.size <=
         std::min(figures.limit_bytes, capacity != 0 ? capacity : UINT64_MAX);
}

std::uint64_t Pool::changes() {
  const std::lock_guard guard(lock_);
  std::uint64_t count = vendor_allocations_ + promised_;
  for (Arena* arena : arenas_) {
    const std::lock_guard arena_guard(arena->lock);
    count += arena->frees;
  }
  return count;
}

void Pool::report_out_of_memory(Arena& arena, const Request& request, const Failure& refusal) {
  std::string room;
  std::size_t free_bytes = 0;
  attempt(PLUGPU_LOG_DEBUG, "asking for free memory", [&] {
    const plugpu_memory_info info = source_->room();
    free_bytes = free_at_most(info);
    room = fmt::format("{}{} free of {}, ", info.free == PLUGPU_UNKNOWN_SIZE ? "at most " : "",
                       size_text(free_bytes), size_text(info.total));
  });
  note_out_of_memory(arena, request.asked, free_bytes);
  const plugpu_memory_stats figures = stats();
  std::string message =
      fmt::format("cannot allocate {} {}: {}{} held by live buffers, {} reserved ({})",
                  size_text(request.asked), source_->place(), room, size_text(figures.live_bytes),
                  size_text(figures.reserved_bytes), refusal.what());

  const std::size_t gaps = free_bytes_in_cache(Arena::Free::any);
  const std::uint64_t outside = std::min<std::uint64_t>(
      free_bytes, figures.limit_bytes - std::min(figures.limit_bytes, figures.reserved_bytes));
  if (request.size > outside && request.size - outside <= gaps &&
      request.size <= rules_.largest_segment) {
    message += CaptureExclusion(device) || source_->can_free_beside_captures()
                   ? fmt::format(". Fragmentation is the cause: {} is free between live buffers{}",
                                 size_text(gaps), source_->advice())
                   : fmt::format(
                         ". {} is cached, and cannot be given back during a capture. "
                         "Trim the device before the capture begins",
                         size_text(gaps));
  }
  throw Failure(PLUGPU_OUT_OF_MEMORY, message, refusal.vendor_code());
}

std::size_t Pool::free_bytes_in_cache(Arena::Free which) {
  std::size_t bytes = 0;
  const std::lock_guard guard(lock_);
  for (Arena* arena : std::span(arenas_.data(), arenas_in_use_)) {
    const std::lock_guard arena_guard(arena->lock);
    bytes += arena->free_bytes(which);
  }
  return bytes;
}

}  // namespace plugpu::core
