#include "api/objects.hpp"

using namespace plugpu::core;

plugpu_status plugpu_event_create(plugpu_device device, plugpu_event* event) {
  return entry(__func__, [&] {
    plugpu_event& result = required(event, "event");
    result = untimed_event(from_handle(device));
  });
}

plugpu_status plugpu_event_create_timed(plugpu_device device, plugpu_event* event) {
  return entry(__func__, [&] {
    plugpu_event& result = required(event, "event");
    result = timed_event(from_handle(device));
  });
}

plugpu_status plugpu_event_destroy(plugpu_event event) {
  return release_entry(__func__, event, destroy_event);
}

plugpu_status plugpu_event_record(plugpu_event event, plugpu_stream stream) {
  return entry(__func__, [&] { record(EventTable::at(event), from_handle(stream)); });
}

plugpu_status plugpu_stream_record(plugpu_stream stream, plugpu_event* event) {
  return entry(__func__, [&] {
    plugpu_event& result = required(event, "event");
    result = recorded_event(from_handle(stream));
  });
}

plugpu_status plugpu_event_device(plugpu_event event, plugpu_device* device) {
  return host_entry(__func__,
                    [&] { required(device, "device") = to_handle(*EventTable::at(event).device); });
}

plugpu_status plugpu_event_is_done(plugpu_event event, int32_t* done) {
  return entry(__func__, [&] { required(done, "done") = is_done(from_handle(event)) ? 1 : 0; });
}

plugpu_status plugpu_event_synchronize(plugpu_event event) {
  return entry(__func__, [&] { synchronize(from_handle(event)); });
}

plugpu_status plugpu_event_elapsed(plugpu_event start, plugpu_event end, double* milliseconds) {
  return entry(__func__, [&] {
    required(milliseconds, "milliseconds") =
        elapsed_milliseconds(from_handle(start), from_handle(end));
  });
}

plugpu_status plugpu_event_native(plugpu_event event, plugpu_native_event* native) {
  return host_entry(__func__, [&] {
    Event& record = from_handle(event);
    plugpu_native_event& result = required(native, "native");
    result = exposed_handle(*record.device, "interop_expose_event",
                            record.device->backend->ext.interop.expose_event, native_event(record));
  });
}
