#pragma once

#include "runtime/event_pool.hpp"
#include "runtime/handle_table.hpp"
#include "runtime/outcome.hpp"
#include "runtime/stream.hpp"

namespace plugpu::core {

class SharedEvent;

// An event of the program's. One thread may record it while another waits for it.
struct Event {
  Device* device = nullptr;
  plugpu_native_event native = nullptr;
  PooledEvent pooled;  // Empty for a timed event, which owns `native`.

  // Of the latest record. A pooled event still has its last borrower's until there is one.
  StreamPosition position{};
  plugpu_native_stream native_stream = nullptr;
  std::uint64_t record_number = 0;
  AtomicOutcome outcome;

  // If the latest record went into a capture of ours, its serial: all of the above is then stale.
  std::uint64_t serial_in_capture = 0;
  bool is_in_foreign_capture = false;

  std::shared_ptr<SharedEvent> shared;  // Of a shareable or an imported event.

  [[nodiscard]] bool is_timed() const noexcept { return !pooled; }
  [[nodiscard]] bool was_recorded() noexcept {
    return std::atomic_ref(position.stream).load() != 0;
  }
};

using EventTable = HandleTable<plugpu_event, Event, HandleKind::event>;

plugpu_event untimed_event(Device& device);
plugpu_event recorded_event(Stream& stream);
plugpu_event timed_event(Device& device);
plugpu_event shared_event(Device& device, std::shared_ptr<SharedEvent> shared);
void destroy_event(plugpu_event handle);

void record(Event& event, Stream& stream);
plugpu_native_event native_event(Event& event);
void wait_for_event(Stream& stream, Event& event);
bool is_done(Event& event);
void synchronize(Event& event);
double elapsed_milliseconds(Event& start, Event& end);

}  // namespace plugpu::core
