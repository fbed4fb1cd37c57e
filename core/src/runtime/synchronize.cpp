#include "runtime/synchronize.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/attempt.hpp"
#include "loader/dispatch.hpp"
#include "runtime/reaper.hpp"
#include "runtime/retired.hpp"
#include "runtime/streams.hpp"

namespace plugpu::core {

struct UnreportedFailures {
  // Streams that fail and are destroyed unseen must not pile up for ever.
  static constexpr std::size_t limit = 1024;

  struct Entry {
    plugpu_stream stream;
    Failure failure;
  };

  // A null stream matches any.
  auto find(plugpu_stream stream) {
    return std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
      return stream == nullptr || entry.stream == stream;
    });
  }

  Lock lock;
  std::vector<Entry> entries;
};

namespace {

void throw_unreported(const DeviceState& state, plugpu_stream stream) {
  UnreportedFailures* failures = state.failures.load(std::memory_order_acquire);
  if (failures == nullptr) [[likely]] {
    return;
  }
  const std::lock_guard guard(failures->lock);
  const auto entry = failures->find(stream);
  if (entry != failures->entries.end()) {
    Failure failure = std::move(entry->failure);
    failures->entries.erase(entry);
    throw std::move(failure);
  }
}

bool is_any_stream_captured(Device& device) {
  if (device.backend->ext.graph.is_capturing == nullptr) {
    return false;
  }
  if (state_of(device).captures != 0) {
    return true;
  }
  const auto streams = exposed_streams(device);
  return std::any_of(streams.begin(), streams.end(), [](const auto& stream) {
    return Stream::Visit(*stream).look() == Stream::Visit::Found::captured;
  });
}

}  // namespace

Quiet::Quiet(Device& device)
    : device_(device),
      pass_(state_of(device).quiet),
      granted_(is_running(device) && !is_any_stream_captured(device)) {}

void Quiet::wait() const {
  DeviceState& state = state_of(device_);
  const Moment tick = state.tick();
  call_on(device_, "device_synchronize", device_.backend->table.device_synchronize);
  advance(state.reached, tick);
}

void Quiet::require(const char* what) const {
  if (!granted_) {
    fail(PLUGPU_INVALID_STATE, "cannot {} {} while one of its streams is being captured", what,
         device_.id.c_str());
  }
}

void note_failure(const Stream& stream, plugpu_status status, const char* context,
                  const char* detail, std::int32_t vendor_code) noexcept {
  attempt(PLUGPU_LOG_ERROR, context, [&] {
    Failure failure(status,
                    fmt::format("on a stream of {}, {}: {}", stream.device.id, context, detail),
                    vendor_code);
    UnreportedFailures& failures = made_once(stream.state.failures);
    const std::lock_guard guard(failures.lock);
    if (failures.find(stream.handle) != failures.entries.end()) {
      return;
    }
    if (failures.entries.size() == UnreportedFailures::limit) {
      failures.entries.erase(failures.entries.begin());
    }
    failures.entries.push_back({stream.handle, std::move(failure)});
  });
}

void report_failure(const Stream& stream) {
  throw_unreported(stream.state, stream.handle);
}

void report_failure(Device& device) {
  throw_unreported(state_of(device), nullptr);
}

void synchronize(Stream& stream) {
  Target(stream).refuse_capture("waiting for the stream");
  stream.wait();
  finish_chores(stream.device, stream.handle);
  report_failure(stream);
}

void synchronize(Device& device) {
  {
    const Quiet quiet(device);
    quiet.require("wait for");
    quiet.wait();
  }
  finish_chores(device, nullptr);
  sweep_retired(device);
  report_failure(device);
}

}  // namespace plugpu::core
