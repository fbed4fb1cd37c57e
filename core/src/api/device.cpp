#include "api/objects.hpp"
#include "backend/peers.hpp"
#include "base/sized.hpp"
#include "memory/pool.hpp"
#include "runtime/guard.hpp"
#include "runtime/synchronize.hpp"
#include "runtime/target.hpp"

using namespace plugpu::core;

plugpu_backend plugpu_device_backend(plugpu_device device) {
  const Device* record = record_or_null<Device>(device);
  return record != nullptr ? to_handle(*record->backend) : nullptr;
}

int32_t plugpu_device_index(plugpu_device device) {
  const Device* record = record_or_null<Device>(device);
  return record != nullptr ? record->index : -1;
}

const char* plugpu_device_to_string(plugpu_device device) {
  const Device* record = record_or_null<Device>(device);
  return record != nullptr ? record->id.c_str() : "";
}

plugpu_status plugpu_device_get_info(plugpu_device device, plugpu_device_info* info) {
  return entry(__func__, [&] { write_record(info, device_info(from_handle(device)), "info"); });
}

plugpu_status plugpu_device_memory_info(plugpu_device device, plugpu_memory_info* info) {
  return entry(__func__, [&] {
    Device& record = from_handle(device);
    plugpu_memory_info room = memory_info(record, 0);
    if (room.free == PLUGPU_UNKNOWN_SIZE) {  // Callers size their buffers by it.
      room.free = pools_of(record).device.free_at_most(room);
    }
    write_record(info, room, "info");
  });
}

plugpu_status plugpu_device_peek_memory_info(plugpu_device device, plugpu_memory_info* info) {
  return entry(__func__, [&] {
    write_record(info, memory_info(from_handle(device), PLUGPU_MEMORY_INFO_PASSIVE), "info");
  });
}

plugpu_status plugpu_device_can_access_peer(plugpu_device device, plugpu_device peer,
                                            int32_t* can) {
  return entry(__func__, [&] {
    required(can, "can") = can_access_peer(from_handle(device), from_handle(peer)) ? 1 : 0;
  });
}

plugpu_status plugpu_backend_current_device(plugpu_backend backend, plugpu_device* device) {
  return entry(__func__, [&] {
    required(device, "device") = to_handle(current_device(running(from_handle(backend))));
  });
}

plugpu_status plugpu_device_make_current(plugpu_device device) {
  return entry(__func__, [&] { set_device(from_handle(device)); });
}

plugpu_status plugpu_device_synchronize(plugpu_device device) {
  return entry(__func__, [&] { synchronize(from_handle(device)); });
}

plugpu_status plugpu_device_check(plugpu_device device) {
  return entry(__func__, [&] {
    Device& record = from_handle(device);
    report_known_failures(record);
    // A fault shows on every stream of the device, and a captured one must not be asked.
    Stream& current = current_stream(record);
    if (capture_of(current) == Capture::none) {
      current.query();
    }
  });
}

plugpu_status plugpu_device_native_context(plugpu_device device, void** context) {
  return entry(__func__, [&] {
    const Device& record = from_handle(device);
    void*& result = required(context, "context");
    void* native = nullptr;
    if (!call_if_supported(record, "interop_native_context",
                           record.backend->ext.interop.native_context, &native)) {
      fail(PLUGPU_UNSUPPORTED, "{} has no native context", record.id.c_str());
    }
    result = native;
  });
}
