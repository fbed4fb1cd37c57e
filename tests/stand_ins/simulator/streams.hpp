#pragma once

// Entries for streams and events.

#include "simulator/arguments.hpp"
#include "simulator/machine.hpp"

namespace standin {

bool is_blocking(const Stream& stream);

// A null handle is the legacy stream of the current context.
std::shared_ptr<Stream> stream_at(void* handle);
std::shared_ptr<Stream> any_stream_at(void* handle);  // Even if its context has faulted.

// The same for work that touches memory, which needs the stream's own context to be current.
std::shared_ptr<Stream> current_stream_at(void* handle);

void stream_create(Out<void*> stream, unsigned flags, int priority);
void stream_destroy(void* stream);
void stream_query(void* stream);
void stream_synchronize(void* stream);
void stream_wait_event(void* stream, void* event, unsigned flags);
void stream_get_priority(void* stream, Out<int> priority);
void stream_priority_range(Out<int> least, Out<int> greatest);

// The callback runs even after a fault.
void stream_add_callback(void* stream, std::function<void(Code)> callback);

inline constexpr auto add_vendor_callback =
    []<class Handle, class Result>(Handle stream, void (*callback)(Handle, Result, void*),
                                   void* user, unsigned flags) {
      require(flags == 0, Code::invalid_value, "unknown flags");
      stream_add_callback(
          stream, [=](Code status) { callback(stream, static_cast<Result>(status), user); });
    };

void event_create(Out<void*> event, unsigned flags);
void event_destroy(void* event);
void event_record(void* event, void* stream);
void event_query(void* event);
void event_synchronize(void* event);
void event_elapsed(Out<float> milliseconds, void* start, void* end);

void context_synchronize();

}  // namespace standin
