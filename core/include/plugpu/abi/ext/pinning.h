/* Page-locked host memory. Without this, pinned buffers are ordinary memory to the backend. */
#ifndef PLUGPU_ABI_EXT_PINNING_H
#define PLUGPU_ABI_EXT_PINNING_H

#include <plugpu/abi/types.h>

#define PLUGPU_EXT_PINNING "plugpu.pinning/1"

/* The devices only read the pages, which may be mapped without leave to write. */
enum { PLUGPU_PIN_READ_ONLY = 1 };

typedef struct plugpu_ext_pinning {
  uint32_t struct_size;
  uint32_t reserved;

  /* Makes whole pages, which the core owns, reachable by every device of this backend. Only
   * `device` may get a context for it. Another backend may have pinned the same pages. */
  plugpu_status (*pin)(plugpu_instance*, int32_t device, void* memory, uint64_t size,
                       plugpu_error* error);

  /* Undoes one `pin`, with the same device. No queued work uses the memory. May block. */
  plugpu_status (*unpin)(plugpu_instance*, int32_t device, void* memory, plugpu_error* error);

  /* Optional, since 1.1. As `pin`, for whole pages that the core does not own: the program's, or
   * those of another backend's plugpu.host_memory/1. `flags` is PLUGPU_PIN_*. PLUGPU_INVALID_STATE
   * if the driver knows any of them already. A failure leaves the device usable and nothing to
   * undo. The core pins no page twice, and no copy runs across the edge of a range that it pinned.
   */
  plugpu_status (*pin_foreign)(plugpu_instance*, int32_t device, void* memory, uint64_t size,
                               uint32_t flags, plugpu_error* error);
} plugpu_ext_pinning;

#endif
