/* A whole backend in C99, with the base table alone. Its two devices are host memory, and its
 * streams do all work at once. The core supplies fill, random numbers, norms and host functions.
 *
 *   cc -std=c99 -shared -fPIC -fvisibility=hidden $(pkg-config --cflags plugpu) \
 *     minimal.c -o plugpu-minimal.so
 *   plugpu check ./plugpu-minimal.so
 */
#define _POSIX_C_SOURCE 200809L

#include <plugpu/abi/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Entries have fixed signatures. NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { DEVICE_COUNT = 2, ALIGNMENT = 256 };

static const plugpu_host* core;

/* Each thread has its own. With a real driver, ask the driver and keep no copy. */
static __thread int32_t current_device;

static plugpu_status fail(plugpu_error* error, plugpu_status status, const char* message) {
  snprintf(error->message, sizeof error->message, "%s", message);
  return status;
}

static plugpu_memory_info host_memory(void) {
  plugpu_memory_info memory = {.struct_size = sizeof memory};
  core->memory_info(&memory);
  return memory;
}

/* Streams and events need no state here, but each must be distinct and not null. */
static plugpu_status new_handle(void** handle, plugpu_error* error) {
  *handle = malloc(1);
  return *handle != NULL ? PLUGPU_OK : fail(error, PLUGPU_OUT_OF_MEMORY, "the host is full");
}

/* Devices */

static plugpu_status start(plugpu_instance* self, int32_t* device_count, plugpu_error* error) {
  *device_count = DEVICE_COUNT;
  return PLUGPU_OK;
}

/* Records arrive zeroed, and always hold the fields of version 1.0. */
static plugpu_status device_info(plugpu_instance* self, int32_t device, plugpu_device_info* info,
                                 plugpu_error* error) {
  snprintf(info->name, sizeof info->name, "Minimal device %d", (int)device);
  info->memory_total = host_memory().total;
  return PLUGPU_OK;
}

static plugpu_status memory_info(plugpu_instance* self, int32_t device, uint32_t flags,
                                 plugpu_memory_info* info, plugpu_error* error) {
  core->memory_info(info);
  return PLUGPU_OK;
}

static plugpu_status get_device(plugpu_instance* self, int32_t* device, plugpu_error* error) {
  *device = current_device;
  return PLUGPU_OK;
}

static plugpu_status set_device(plugpu_instance* self, int32_t device, plugpu_error* error) {
  current_device = device;
  return PLUGPU_OK;
}

static plugpu_status device_synchronize(plugpu_instance* self, int32_t device,
                                        plugpu_error* error) {
  return PLUGPU_OK;
}

/* Streams and events. No work is ever pending, so there is nothing to wait for. */

static plugpu_status stream_create(plugpu_instance* self, int32_t device, int32_t priority,
                                   plugpu_native_stream* stream, plugpu_error* error) {
  return new_handle(stream, error);
}

static plugpu_status event_create(plugpu_instance* self, int32_t device, uint32_t flags,
                                  plugpu_native_event* event, plugpu_error* error) {
  return new_handle(event, error);
}

static plugpu_status destroy(plugpu_instance* self, int32_t device, void* stream_or_event,
                             plugpu_error* error) {
  free(stream_or_event);
  return PLUGPU_OK;
}

static plugpu_status query(plugpu_instance* self, int32_t device, void* stream_or_event,
                           int32_t* done, plugpu_error* error) {
  *done = 1;
  return PLUGPU_OK;
}

static plugpu_status synchronize(plugpu_instance* self, int32_t device, void* stream_or_event,
                                 plugpu_error* error) {
  return PLUGPU_OK;
}

static plugpu_status stream_wait(plugpu_instance* self, int32_t device, plugpu_native_stream stream,
                                 plugpu_native_event event, plugpu_error* error) {
  return PLUGPU_OK;
}

static plugpu_status event_record(plugpu_instance* self, int32_t device, plugpu_native_event event,
                                  plugpu_native_stream stream, plugpu_error* error) {
  return PLUGPU_OK;
}

/* Memory. The core caches it, so these need not be fast. */

static plugpu_status allocate(plugpu_instance* self, int32_t device, uint64_t size, void** memory,
                              plugpu_error* error) {
  if (size > host_memory().free || posix_memalign(memory, ALIGNMENT, size) != 0) {
    return fail(error, PLUGPU_OUT_OF_MEMORY, "the host has too little free memory");
  }
  return PLUGPU_OK;
}

static plugpu_status deallocate(plugpu_instance* self, int32_t device, void* memory, uint64_t size,
                                plugpu_error* error) {
  free(memory);
  return PLUGPU_OK;
}

static plugpu_status copy(plugpu_instance* self, int32_t device, plugpu_native_stream stream,
                          const plugpu_copy_arguments* arguments, plugpu_error* error) {
  memcpy(arguments->destination, arguments->source, arguments->size);
  return PLUGPU_OK;
}

/* NOLINTEND(misc-unused-parameters) */

/* The table */

static const plugpu_plugin minimal = {
    .struct_size = sizeof(plugpu_plugin),
    .abi_major = PLUGPU_ABI_MAJOR,
    .abi_minor = PLUGPU_ABI_MINOR,
    .name = "minimal",
    .version = "1.0",
    .flags = PLUGPU_PLUGIN_HOST_MEMORY | PLUGPU_PLUGIN_SURVIVES_FORK,
    .start = start,
    .device_info = device_info,
    .memory_info = memory_info,
    .get_device = get_device,
    .set_device = set_device,
    .device_synchronize = device_synchronize,
    .stream_create = stream_create,
    .stream_destroy = destroy,
    .stream_query = query,
    .stream_synchronize = synchronize,
    .stream_wait = stream_wait,
    .event_create = event_create,
    .event_destroy = destroy,
    .event_record = event_record,
    .event_query = query,
    .event_synchronize = synchronize,
    .allocate = allocate,
    .deallocate = deallocate,
    .copy = copy,
};

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  if (host->abi_major != PLUGPU_ABI_MAJOR) {
    return fail(error, PLUGPU_BAD_PLUGIN, "the plugin was built for another major version");
  }
  core = host;
  *table = &minimal;
  return PLUGPU_OK;
}
