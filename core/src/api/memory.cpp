#include <array>

#include "api/objects.hpp"
#include "interop/memory_handles.hpp"
#include "memory/access.hpp"
#include "memory/allocator.hpp"
#include "memory/pinned_ranges.hpp"
#include "memory/shared_memory.hpp"
#include "ops/fill.hpp"
#include "runtime/late_failures.hpp"

using namespace plugpu::core;

namespace {

// Allocates, and frees again unless `initialize` succeeds.
template <typename Initialize>
void allocate_and(plugpu_device device, size_t size, void** memory, Initialize initialize) {
  void*& result = required(memory, "memory");
  Device& record = from_handle(device);
  Allocation allocation;
  if (size != 0) {
    allocation.reset(allocate(current_stream(record), size));
    initialize(record, allocation.get());
  }
  result = allocation.release();
}

}  // namespace

plugpu_status plugpu_memory_allocate(plugpu_device device, size_t size, void** memory) {
  return entry(__func__, [&] { allocate_and(device, size, memory, [](Device&, void*) {}); });
}

plugpu_status plugpu_memory_allocate_zeroed(plugpu_device device, size_t size, void** memory) {
  return entry(__func__, [&] {
    allocate_and(device, size, memory,
                 [&](Device& on, void* made) { fill(on, made, size, std::array{std::byte{0}}); });
  });
}

plugpu_status plugpu_memory_allocate_from(plugpu_device device, const void* source, size_t size,
                                          void** memory) {
  return entry(__func__, [&] {
    allocate_and(device, size, memory, [&](Device& on, void* made) {
      copy({&on, made}, {nullptr, source}, size);
    });
  });
}

plugpu_status plugpu_memory_allocate_pinned(plugpu_device device, size_t size, void** memory) {
  return entry(__func__, [&] {
    void*& result = required(memory, "memory");
    Device& record = from_handle(device);
    result = size != 0 ? allocate_pinned(record, size) : nullptr;
  });
}

plugpu_status plugpu_memory_pin(plugpu_device device, const void* memory, size_t size) {
  return entry(__func__, [&] {
    Device& record = from_handle(device);
    if (size != 0) {
      check_host_range(memory, size, "the memory to pin");
      pin_range(record, memory, size);
    }
  });
}

plugpu_status plugpu_memory_unpin(const void* memory, size_t size) {
  try {
    if (size != 0) {
      if (HostFunctionScope::active()) {  // It cannot be put off: the caller may unmap at once.
        refuse_in_host_function();
      }
      unpin_range(memory, size);
    }
    return PLUGPU_OK;
  } catch (...) {
    return report_failed_release(__func__);
  }
}

plugpu_status plugpu_memory_native(plugpu_device device, const void* memory, void** handle,
                                   size_t* offset) {
  return entry(__func__, [&] {
    void*& its_handle = required(handle, "handle");
    size_t& its_offset = required(offset, "offset");
    const Device& record = from_handle(device);
    check_device_memory(record, memory);
    const MemoryHandle found =
        handle_of(record, memory).value_or(MemoryHandle{const_cast<void*>(memory), 0});
    its_handle = found.handle;
    its_offset = found.offset;
  });
}

plugpu_status plugpu_memory_free_async(void* memory) {
  return release_entry(__func__, memory, [](void* freed) {
    if (!has_shared_memory() || !free_shared_in_order(freed)) {
      free_in_order(freed);
    }
  });
}

plugpu_status plugpu_memory_free(void* memory) {
  return release_entry(__func__, memory, [](void* freed) {
    if (!has_shared_memory() || !free_shared_after_device(freed)) {
      free_after_device(freed);
    }
  });
}

plugpu_status plugpu_memory_use_on(const void* memory, plugpu_stream stream) {
  return entry(__func__, [&] {
    const Target target(from_handle(stream));
    depend_on(target.stream, use_memory(target, memory, "the memory").contents);
  });
}
