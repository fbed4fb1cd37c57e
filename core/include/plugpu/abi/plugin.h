/* The table that a backend plugin exports. This header and those under ext/ are the whole contract.
 *
 * Rules for every entry, extensions included:
 * - It may be called from any thread, and from several at once. The core holds no lock meanwhile.
 * - It returns a status, and on failure fills `error`. It never throws, prints, exits or aborts.
 * - The core has checked device indices, sizes and pointers. A size or count is never 0.
 * - A stream or an event comes with the index of its own device.
 * - Unless it sets the current device by name, it leaves the thread's current device as it was.
 * - "Queues" means that the work happens in stream order. A simple plugin may do it at once.
 * - After a fault that the device cannot recover from, it returns PLUGPU_DEVICE_LOST. */
#ifndef PLUGPU_ABI_PLUGIN_H
#define PLUGPU_ABI_PLUGIN_H

#include <plugpu/abi/host.h>
#include <plugpu/abi/types.h>

enum {
  /* The devices count as GPUs: `gpu:N` and the default device can choose them. */
  PLUGPU_PLUGIN_ACCELERATOR = 1,
  /* Device memory is ordinary memory, which the host can read and write. */
  PLUGPU_PLUGIN_HOST_MEMORY = 2,
  /* A started plugin keeps working in the child of a fork. Others get PLUGPU_USED_AFTER_FORK. */
  PLUGPU_PLUGIN_SURVIVES_FORK = 4,
  /* Since 1.1, in place of ACCELERATOR, for an API that reaches any maker's devices: OpenCL,
   * Vulkan. Those of kind PLUGPU_DEVICE_KIND_GPU come last in `gpu:N`, and only if no backend
   * before has the same card. The default device and the ranks start the plugin only if there is no
   * other GPU. */
  PLUGPU_PLUGIN_PORTABLE = 8,
  /* Since 1.1. A host function that blocks holds up its own stream alone: not the caller, and no
   * host function of another stream. The core then makes counters of them: see ext/counter.h. */
  PLUGPU_PLUGIN_HOST_FUNCTIONS_MAY_BLOCK = 16
};

/* Create no context and start nothing on the device; report `free` as unknown rather than that. */
enum { PLUGPU_MEMORY_INFO_PASSIVE = 1 };

enum { PLUGPU_EVENT_TIMED = 1 };

/* Stands for host memory where a copy takes a device index. */
enum { PLUGPU_HOST_INDEX = -1 };

/* The host side is pageable memory: return only when it is free to use again. */
enum { PLUGPU_COPY_PAGEABLE = 1 };

typedef struct plugpu_copy_arguments {
  uint32_t struct_size;
  uint32_t flags; /* PLUGPU_COPY_* */
  void* destination;
  const void* source;
  uint64_t size;
  int32_t destination_device; /* An index of this backend, or PLUGPU_HOST_INDEX. */
  int32_t source_device;
} plugpu_copy_arguments;

/* Entries are required unless they say "Optional". An optional one may be null. */
typedef struct plugpu_plugin {
  uint32_t struct_size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const char* name;    /* The backend's, as in the file's name: [a-z][a-z0-9_]*. */
  const char* version; /* The plugin's own, for people. Optional. */
  uint64_t flags;      /* PLUGPU_PLUGIN_* */
  plugpu_instance* instance;

  /* Optional. The sized table of that name, such as "plugpu.random/1", or null. It must stay valid.
   * Called before `start` too, so it starts no driver. */
  const void* (*extension)(plugpu_instance*, const char* name);

  /* Starts the driver and counts the devices, creating no context. Called once, before any entry
   * below. Fails with PLUGPU_NO_DRIVER, _DRIVER_TOO_OLD, _NO_DEVICE, _NOT_PERMITTED or
   * _INIT_FAILED; after that only `backend_info` is called. */
  plugpu_status (*start)(plugpu_instance*, int32_t* device_count, plugpu_error* error);

  /* Optional. Whatever is known, even after `start` failed. */
  plugpu_status (*backend_info)(plugpu_instance*, plugpu_backend_info* info, plugpu_error* error);

  /* Creates no context. */
  plugpu_status (*device_info)(plugpu_instance*, int32_t device, plugpu_device_info* info,
                               plugpu_error* error);

  /* Creates a context only if there is no other way and `flags` allows it. */
  plugpu_status (*memory_info)(plugpu_instance*, int32_t device, uint32_t flags,
                               plugpu_memory_info* info, plugpu_error* error);

  /* The calling thread's device, as the vendor reports it: 0 on a new thread. Creates no context.
   */
  plugpu_status (*get_device)(plugpu_instance*, int32_t* device, plugpu_error* error);
  plugpu_status (*set_device)(plugpu_instance*, int32_t device, plugpu_error* error);

  /* Optional, both or neither: for vendors whose thread state is more than an index. The first sets
   * the device and reports the previous one, with a token for the exact previous state. The second,
   * on the same thread, returns to that state from whatever it finds, and creates no context. */
  plugpu_status (*exchange_device)(plugpu_instance*, int32_t device, int32_t* previous,
                                   uint64_t* token, plugpu_error* error);
  plugpu_status (*restore_device)(plugpu_instance*, uint64_t token, plugpu_error* error);

  /* Blocks until the work queued so far on all streams of the device is done, destroyed ones too.
   */
  plugpu_status (*device_synchronize)(plugpu_instance*, int32_t device, plugpu_error* error);

  /* A new stream, not null, distinct from all others and not ordered with the default stream.
   * `priority` is within the range that `device_info` gave. */
  plugpu_status (*stream_create)(plugpu_instance*, int32_t device, int32_t priority,
                                 plugpu_native_stream* stream, plugpu_error* error);

  /* Does not block. Work that is queued still runs, and events recorded there still complete. */
  plugpu_status (*stream_destroy)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                                  plugpu_error* error);

  /* Sets `done` to 1 if all work queued so far has finished, else to 0. Does not block. */
  plugpu_status (*stream_query)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                                int32_t* done, plugpu_error* error);
  plugpu_status (*stream_synchronize)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                                      plugpu_error* error);

  /* Makes later work on `stream` wait for the latest record of `event`, which may belong to any
   * device of this backend. Does not block. The event may be recorded again or destroyed at once.
   */
  plugpu_status (*stream_wait)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                               plugpu_native_event event, plugpu_error* error);

  /* A new event, not null. `flags` is PLUGPU_EVENT_*. The core records it before any other use. */
  plugpu_status (*event_create)(plugpu_instance*, int32_t device, uint32_t flags,
                                plugpu_native_event* event, plugpu_error* error);

  /* Does not block, even if the event is still to complete. */
  plugpu_status (*event_destroy)(plugpu_instance*, int32_t device, plugpu_native_event event,
                                 plugpu_error* error);

  /* Makes `event` stand for the work queued on `stream` so far, in place of any earlier record. */
  plugpu_status (*event_record)(plugpu_instance*, int32_t device, plugpu_native_event event,
                                plugpu_native_stream stream, plugpu_error* error);
  plugpu_status (*event_query)(plugpu_instance*, int32_t device, plugpu_native_event event,
                               int32_t* done, plugpu_error* error);
  plugpu_status (*event_synchronize)(plugpu_instance*, int32_t device, plugpu_native_event event,
                                     plugpu_error* error);

  /* Optional. Both events are timed and complete. */
  plugpu_status (*event_elapsed)(plugpu_instance*, int32_t device, plugpu_native_event start,
                                 plugpu_native_event end, double* milliseconds,
                                 plugpu_error* error);

  /* Memory that every stream of the device may use at once, aligned to 256 bytes or to the device's
   * `alignment`. The core adds offsets to the address and finds the device by it, so the range must
   * be unique in the process: reserve it with mmap if your memory has no address of its own.
   * `size` is within the device's `max_allocation`. PLUGPU_OUT_OF_MEMORY must leave the device
   * usable. */
  plugpu_status (*allocate)(plugpu_instance*, int32_t device, uint64_t size, void** memory,
                            plugpu_error* error);

  /* Takes what one `allocate` gave. No queued work uses it. May block. */
  plugpu_status (*deallocate)(plugpu_instance*, int32_t device, void* memory, uint64_t size,
                              plugpu_error* error);

  /* Queues a copy between ranges that do not overlap, one of them at least on `device`. Between two
   * devices it may answer PLUGPU_UNSUPPORTED, and the core goes through the host. Without
   * PLUGPU_COPY_PAGEABLE, host memory stays valid until the stream has passed the copy. */
  plugpu_status (*copy)(plugpu_instance*, int32_t device, plugpu_native_stream stream,
                        const plugpu_copy_arguments* arguments, plugpu_error* error);

  /* Optional. Keeps a seed for the device's own vendor generator, which restarts from it when it is
   * next lent, even if the seed is the same. Creates no context. */
  plugpu_status (*seed)(plugpu_instance*, int32_t device, uint64_t seed, plugpu_error* error);

  /* Optional, since 1.1. Sets `can` to 1 if `device` can read and write the memory of `peer`, which
   * is another device of this backend, else to 0. Creates no context and enables nothing. Without
   * it the answer is 1 only with PLUGPU_PLUGIN_HOST_MEMORY. */
  plugpu_status (*can_access_peer)(plugpu_instance*, int32_t device, int32_t peer, int32_t* can,
                                   plugpu_error* error);
} plugpu_plugin;

#ifdef __cplusplus
extern "C" {
#endif

/* The one function that a plugin exports. It sets `table`, which must stay valid: a plugin is never
 * unloaded. It starts no driver and no thread, since the program may still fork. */
__attribute__((visibility("default"))) plugpu_status plugpu_plugin_entry(
    const plugpu_host* host, const plugpu_plugin** table, plugpu_error* error);

#ifdef __cplusplus
}
#endif

#endif
