#include "runtime/stream.hpp"

#include <algorithm>

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"

namespace plugpu::core {
namespace {

constexpr Moment end_of_time = UINT64_MAX;

constinit std::atomic<std::uint64_t> streams_made{0};

}  // namespace

Stream::Stream(Device& its_device, plugpu_native_stream its_native, std::int32_t its_priority,
               Kind its_kind)
    : device(its_device),
      state(state_of(its_device)),
      native(its_native),
      kind(its_kind),
      id(++streams_made),
      priority(its_priority) {}

Stream::Visit::Found Stream::Visit::look() const noexcept {
  if (!is_running(stream_.device) || stream_.in_our_capture()) {
    return Found::idle;  // Our capture began by waiting for the stream.
  }
  if (stream_.is_closed()) {
    return Found::closed;
  }
  if (stream_.is_elsewhere()) {
    return Found::elsewhere;
  }
  // The default stream is never captured itself, but using it breaks the capture of any stream that
  // is ordered with it. The driver answers the question with an error then.
  const auto is_capturing = stream_.device.backend->ext.graph.is_capturing;
  if (is_capturing == nullptr || !(stream_.is_exposed() || stream_.native == nullptr)) {
    return Found::open;
  }
  std::int32_t capturing = 0;
  ErrorRecord error;
  const plugpu_status status = try_call(stream_.device, "graph_is_capturing", error, is_capturing,
                                        stream_.device.index, stream_.native, &capturing);
  if (status == PLUGPU_DEVICE_LOST) {
    return Found::idle;
  }
  return status == PLUGPU_OK && capturing == 0 ? Found::open : Found::captured;
}

void Stream::refresh() noexcept {
  const Visit visit(*this);
  const Moment tick = state.tick();
  switch (visit.look()) {
    case Visit::Found::open:
      attempt(PLUGPU_LOG_DEBUG, "asking whether a stream is idle", [&] {
        if (!is_exposed()) {
          query();
        } else if (is_idle_by_event(visit)) {
          advance(reached_, tick);
        }
      });
      break;
    case Visit::Found::idle:
      advance(reached_, tick);
      break;
    case Visit::Found::closed:
      refresh_closed();
      break;
    case Visit::Found::captured:
      break;
    case Visit::Found::elsewhere:
      advance(reached_, std::max(answer_.reached(), end_.reached()));
      is_asked_about_ = true;
      break;
  }
}

void Stream::mark(Moment moment) noexcept {
  if (!has_passed(moment) && mark_after(moment) == nullptr) {
    record_mark(end_);
  }
}

void Stream::answer_other_threads() noexcept {
  if (is_asked_about_.load() && reached_.load() >= answer_.tick()) {
    is_asked_about_ = false;
    record_mark(answer_);
  }
}

// The program could begin a capture just after a look. A query of the stream would break that, and
// recording an event does not.
bool Stream::is_idle_by_event(const Visit& visit) const {
  constexpr unsigned queries_for_a_round_trip = 16;
  const PooledEvent event(device);
  event.record(native);
  if (visit.look() != Visit::Found::open) {
    return false;
  }
  for (unsigned turn = 0; turn < queries_for_a_round_trip; ++turn) {
    if (event.is_over()) {
      return true;
    }
  }
  return false;
}

void Stream::refresh_closed() noexcept {
  const Moment closed_at = closed_at_.load();
  const PooledEvent* last = end();
  if (has_passed(closed_at - 1) || (last != nullptr && last->is_over())) {
    advance(reached_, kind == Kind::adopted ? closed_at : end_of_time);
  }
}

bool Stream::query() {
  const Moment tick = state.tick();
  std::int32_t done = 0;
  call_on(device, "stream_query", device.backend->table.stream_query, native, &done);
  if (done != 0) {
    advance(reached_, tick);
  }
  return done != 0;
}

void Stream::wait() {
  waiting_in([&] {
    call_on(device, "stream_synchronize", device.backend->table.stream_synchronize, native);
  });
}

void Stream::wait_for(plugpu_native_event event) {
  call_on(device, "stream_wait", device.backend->table.stream_wait, native, event);
}

bool Stream::add_handle(unsigned& earlier) noexcept {
  earlier = handles_.load();
  do {
    if (earlier == 0 && kind != Kind::adopted) {
      return false;
    }
  } while (!handles_.compare_exchange_weak(earlier, earlier + 1));
  return true;
}

Moment Stream::record_mark(StreamMark& which) noexcept {
  const Visit visit(*this);
  const Moment tick = state.tick();
  const Visit::Found found = visit.look();
  if (found == Visit::Found::idle) {
    advance(reached_, tick);
  } else if (found == Visit::Found::open) {
    attempt(PLUGPU_LOG_DEBUG, "marking a stream's work",
            [&] { which.record(device, native, tick); });
  }
  return tick;
}

void Stream::remove_handle() {
  // Without this event, only a wait for the whole device shows that the work is over. Every handle
  // records it: which one is the last is known only afterwards.
  advance(closed_at_, record_mark(end_));
  if (--handles_ != 0) {
    return;
  }
  wait_for_visits();
  if (const auto tell_allocator = on_stream_closed.load()) {
    tell_allocator(*this);
  }
  if (kind != Kind::adopted && kind != Kind::per_thread && is_running(device)) {
    call_on(device, "stream_destroy", device.backend->table.stream_destroy, native);
  }
}

std::shared_ptr<Stream> make_stream(Device& device, std::int32_t priority, Stream::Kind kind) {
  const plugpu_plugin& table = device.backend->table;
  plugpu_native_stream native = nullptr;
  call_on(device, "stream_create", table.stream_create, priority, &native);
  check_made(device, "stream_create", native);
  try {
    return std::make_shared<Stream>(device, native, priority, kind);
  } catch (...) {
    call_on(device, "stream_destroy", table.stream_destroy, native);
    throw;
  }
}

}  // namespace plugpu::core
