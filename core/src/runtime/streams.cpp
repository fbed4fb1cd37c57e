#include "runtime/streams.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "diagnostics/attempt.hpp"
#include "loader/registry.hpp"
#include "runtime/exposed_streams.hpp"
#include "runtime/graph.hpp"

namespace plugpu::core {

struct StreamPool {
  struct Ring {
    std::array<std::atomic<plugpu_stream>, 32> streams{};
    std::atomic<std::size_t> turn{0};
  };

  Ring& ring(std::int32_t priority) {
    const std::lock_guard guard(lock);
    return rings[priority];
  }

  Lock lock;
  std::map<std::int32_t, Ring> rings;
};

namespace {

std::int32_t clamped_priority(const Device& device, std::int32_t priority) {
  if (priority == 0) {
    return 0;
  }
  const plugpu_device_info& info = device_info(device);
  return std::clamp(priority, std::min(info.lowest_priority, 0),
                    std::max(info.highest_priority, 0));
}

// Undoes one `check_stream`.
void release_checked(Device& device, plugpu_native_stream native) noexcept {
  const auto release = device.backend->ext.interop.release_stream;
  if (release != nullptr && is_running(device)) {
    attempt(PLUGPU_LOG_WARNING, "letting go of an adopted stream",
            [&] { call_on(device, "interop_release_stream", release, native); });
  }
}

// A stream of ours needs no more than its own handles to last.
Adoption adopt_checked(Device& device, plugpu_native_stream native, std::int32_t priority) {
  try {
    Adoption adoption = adopt_native(device, native, priority);
    if (adoption.stream->kind != Stream::Kind::adopted) {
      release_checked(device, native);
    }
    return adoption;
  } catch (...) {
    release_checked(device, native);
    throw;
  }
}

// For a stream that counts the handle already.
plugpu_stream issue_handle(const StreamHandle& handle) {
  try {
    return StreamTable::insert(handle);
  } catch (...) {
    drop_handle(*handle.stream);
    throw;
  }
}

// The program may have destroyed the stream since, and got another at the same address. Memory that
// the first one freed is safe on the second only behind that work. On the same stream this is no
// new order.
void follow_earlier_adoption(Stream& stream) {
  const Stream::Visit visit(stream);
  if (const PooledEvent* end = stream.end();
      end != nullptr && visit.look() == Stream::Visit::Found::open) {
    stream.wait_for(end->native());
  }
}

}  // namespace

void drop_handle(Stream& stream) {
  if (is_capture_origin(stream) && stream.has_one_handle() && is_running(stream.device)) {
    attempt(PLUGPU_LOG_WARNING, "ending the capture of a destroyed stream",
            [&] { drop_capture(stream); });
  }
  const auto unlist = [&] {
    if (stream.is_exposed()) {
      note_closed(stream);
    }
    if (stream.kind == Stream::Kind::adopted) {
      release_checked(stream.device, stream.native);
    }
  };
  try {
    stream.remove_handle();
  } catch (...) {
    unlist();
    throw;
  }
  unlist();
}

plugpu_stream make_default_stream(Device& device) {
  const auto stream = std::make_shared<Stream>(device, nullptr, 0, Stream::Kind::permanent);
  plugpu_stream made = StreamTable::insert({stream, Stream::Kind::permanent});
  plugpu_stream found = nullptr;
  if (state_of(device).default_stream.compare_exchange_strong(found, made)) {
    return made;
  }
  StreamTable::erase(made);
  return found;
}

plugpu_stream create_stream(Device& device, std::int32_t priority) {
  return issue_handle(
      {make_stream(device, clamped_priority(device, priority), Stream::Kind::created)});
}

plugpu_stream adopt_stream(Device& device, plugpu_native_stream native) {
  std::int32_t priority = 0;
  if (native != nullptr) {
    refuse_stream_of_other_device(device, native);
    const auto check_stream = device.backend->ext.interop.check_stream;
    if (check_stream == nullptr) {
      fail(PLUGPU_UNSUPPORTED, "{} cannot adopt a host's stream", device.id.c_str());
    }
    call_on(device, "interop_check_stream", check_stream, &native, &priority);
  }
  if (native == nullptr) {
    return default_stream(device);
  }
  const Adoption adoption = adopt_checked(device, native, priority);
  plugpu_stream handle = issue_handle({adoption.stream, Stream::Kind::adopted});
  try {
    if (adoption.was_closed) {
      follow_earlier_adoption(*adoption.stream);
    }
  } catch (...) {
    destroy_stream(handle);
    throw;
  }
  return handle;
}

plugpu_stream pooled_stream(Device& device, std::int32_t priority) {
  priority = clamped_priority(device, priority);
  StreamPool::Ring& ring = made_once(state_of(device).stream_pool).ring(priority);
  std::atomic<plugpu_stream>& slot = ring.streams.at(ring.turn++ % ring.streams.size());
  plugpu_stream found = slot.load();
  if (found != nullptr) {
    return found;
  }
  plugpu_stream made = issue_handle(
      {make_stream(device, priority, Stream::Kind::permanent), Stream::Kind::permanent});
  if (slot.compare_exchange_strong(found, made)) {
    return made;
  }
  drop_handle(*StreamTable::take(made).stream);
  return found;
}

void destroy_stream(plugpu_stream handle) {
  const Stream::Kind kind = StreamTable::at(handle).kind;
  if (kind != Stream::Kind::permanent && kind != Stream::Kind::per_thread) {
    drop_handle(*StreamTable::take(handle).stream);
  }
}

}  // namespace plugpu::core
