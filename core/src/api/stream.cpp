#include "api/objects.hpp"
#include "runtime/exposed_streams.hpp"
#include "runtime/synchronize.hpp"
#include "runtime/target.hpp"

using namespace plugpu::core;

plugpu_status plugpu_stream_create(plugpu_device device, int32_t priority, plugpu_stream* stream) {
  return entry(__func__, [&] {
    plugpu_stream& result = required(stream, "stream");
    result = create_stream(from_handle(device), priority);
  });
}

plugpu_status plugpu_stream_adopt(plugpu_device device, plugpu_native_stream native,
                                  plugpu_stream* stream) {
  return entry(__func__, [&] {
    plugpu_stream& result = required(stream, "stream");
    Device& record = from_handle(device);
    result = names_per_thread_stream(record, native) ? per_thread_stream(record)
                                                     : adopt_stream(record, native);
  });
}

plugpu_status plugpu_stream_destroy(plugpu_stream stream) {
  return release_entry(__func__, stream, destroy_stream);
}

plugpu_status plugpu_device_default_stream(plugpu_device device, plugpu_stream* stream) {
  return host_entry(__func__,
                    [&] { required(stream, "stream") = default_stream(from_handle(device)); });
}

plugpu_status plugpu_device_per_thread_stream(plugpu_device device, plugpu_stream* stream) {
  return entry(__func__, [&] {
    plugpu_stream& result = required(stream, "stream");
    result = per_thread_stream(from_handle(device));
  });
}

plugpu_status plugpu_device_pooled_stream(plugpu_device device, int32_t priority,
                                          plugpu_stream* stream) {
  return entry(__func__, [&] {
    plugpu_stream& result = required(stream, "stream");
    result = pooled_stream(from_handle(device), priority);
  });
}

plugpu_status plugpu_device_current_stream(plugpu_device device, plugpu_stream* stream) {
  return entry(__func__,
               [&] { required(stream, "stream") = CurrentStreams::handle(from_handle(device)); });
}

plugpu_status plugpu_backend_current_stream(plugpu_backend backend, plugpu_stream* stream) {
  return entry(__func__, [&] {
    required(stream, "stream") =
        CurrentStreams::handle(current_device(running(from_handle(backend))));
  });
}

plugpu_status plugpu_stream_make_current(plugpu_stream stream) {
  return entry(__func__, [&] { CurrentStreams::slot(from_handle(stream).device) = stream; });
}

plugpu_status plugpu_stream_device(plugpu_stream stream, plugpu_device* device) {
  return host_entry(__func__, [&] {
    required(device, "device") = to_handle(StreamTable::at(stream).stream->device);
  });
}

plugpu_status plugpu_stream_priority(plugpu_stream stream, int32_t* priority) {
  return host_entry(
      __func__, [&] { required(priority, "priority") = StreamTable::at(stream).stream->priority; });
}

plugpu_status plugpu_stream_native(plugpu_stream stream, plugpu_native_stream* native) {
  return host_entry(__func__, [&] {
    Stream& record = from_handle(stream);
    if (record.native != nullptr && !record.is_exposed()) [[unlikely]] {
      expose(record);
    }
    plugpu_native_stream& result = required(native, "native");
    result = exposed_handle(record.device, "interop_expose_stream",
                            record.device.backend->ext.interop.expose_stream, record.native);
  });
}

plugpu_status plugpu_stream_is_done(plugpu_stream stream, int32_t* done) {
  return entry(__func__, [&] {
    const Target target(from_handle(stream));
    target.refuse_capture("asking whether the stream is done");
    required(done, "done") = target.stream.query() ? 1 : 0;
  });
}

plugpu_status plugpu_stream_synchronize(plugpu_stream stream) {
  return entry(__func__, [&] { synchronize(from_handle(stream)); });
}

plugpu_status plugpu_stream_wait(plugpu_stream stream, plugpu_event event) {
  return entry(__func__, [&] { wait_for_event(from_handle(stream), from_handle(event)); });
}

plugpu_status plugpu_stream_enqueue(plugpu_stream stream, plugpu_host_function function,
                                    void (*destroy)(void* user), void* user) {
  return entry(__func__, [&] {
    enqueue_host_function(from_handle(stream), required(function, "function"), destroy, user);
  });
}
