#include "memory/access.hpp"

#include "memory/block_ref.hpp"
#include "memory/block_users.hpp"
#include "memory/borrowed.hpp"
#include "memory/capture_memory.hpp"
#include "memory/pinned_ranges.hpp"
#include "memory/pool.hpp"
#include "memory/shared_memory.hpp"
#include "runtime/capture_forks.hpp"

namespace plugpu::core {
namespace {

bool is_pinned(const LockedBlock& locked) {
  return locked.block->segment->pages != nullptr;
}

Device& owner_of(const LockedBlock& locked) {
  return locked.arena->pool.device;
}

[[noreturn]] void refuse_place(const LockedBlock& locked, const char* role, const char* expected) {
  fail(PLUGPU_WRONG_DEVICE, "{} is {} {}, not memory of {}", role,
       is_pinned(locked) ? "pinned host memory from" : "memory of", owner_of(locked).id.c_str(),
       expected);
}

[[noreturn]] void refuse_shared(const Device& owner, const char* role, const char* expected) {
  fail(PLUGPU_WRONG_DEVICE, "{} is memory of {}, not memory of {}", role, owner.id.c_str(),
       expected);
}

LockedBlock locate_range(const void* memory, std::size_t size, const char* role) {
  if (memory == nullptr) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "{} is null", role);
  }
  if (size > UINTPTR_MAX - reinterpret_cast<std::uintptr_t>(memory)) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "{} cannot be {} bytes long", role, size);
  }
  LockedBlock locked = locate(memory);
  if (locked) {
    check_live(locked, memory, size, role);
  }
  return locked;
}

LockedBlock locate_on_host(const void* memory, std::size_t size, const char* role) {
  LockedBlock locked = locate_range(memory, size, role);
  if (locked && !is_pinned(locked) && !owner_of(locked).backend->has(PLUGPU_PLUGIN_HOST_MEMORY)) {
    refuse_place(locked, role, "the host");
  }
  const Device* owner = locked ? nullptr : shared_memory_device(memory, size, role);
  if (owner != nullptr && !owner->backend->has(PLUGPU_PLUGIN_HOST_MEMORY)) {
    refuse_shared(*owner, role, "the host");
  }
  return locked;
}

// Work that is only being captured reads nothing yet.
Outcome read_by(const Target& target, const LockedBlock& locked, const void* memory,
                std::size_t size) {
  return locked.block->contents != nullptr && target.capture == Capture::none
             ? contents_of(locked, memory, size)
             : Outcome();
}

void use_in_capture(LockedBlock locked, const Target& target) {
  Block& block = *locked.block;
  const Arena& arena = *locked.arena;
  if (arena.capture != nullptr && arena.capture->has(block) &&
      arena.stream->is_captured_with(target.stream)) {
    CaptureMemory::use(std::move(locked), target.stream);
    return;
  }
  const auto reference = std::make_shared<BlockRef>(locked);
  locked.guard.unlock();
  if (!keep_for_graph(target.stream, &block, reference)) {
    reference->keep_for_good();
  }
}

// Unlocks.
void use_block(LockedBlock& locked, const Target& target) {
  if (target.capture != Capture::none) [[unlikely]] {
    use_in_capture(std::move(locked), target);
  } else if (!is_user(locked, target.stream)) [[unlikely]] {
    declare_use(std::move(locked), target.stream);
  } else {
    locked.guard.unlock();
  }
}

}  // namespace

Outcome use_device_range(const Target& target, const void* memory, std::size_t size,
                         const char* role) {
  if (target.capture == Capture::ours) [[unlikely]] {
    note_captured_work(target.stream);
  }
  LockedBlock locked = locate_range(memory, size, role);
  if (!locked) {
    const Device* owner = shared_memory_device(memory, size, role);
    if (owner != nullptr && owner != &target.stream.device) {
      refuse_shared(*owner, role, target.stream.device.id.c_str());
    }
    use_foreign_range(target, memory, size);
    return {};
  }
  const Device& device = target.stream.device;
  if (is_pinned(locked) || &owner_of(locked) != &device) [[unlikely]] {
    refuse_place(locked, role, device.id.c_str());
  }
  Outcome contents = read_by(target, locked, memory, size);
  use_block(locked, target);
  return contents;
}

void replace_contents(const void* memory, std::size_t size, const Outcome& outcome) {
  const LockedBlock locked = locate(memory);
  if (!locked) {
    return;
  }
  std::unique_ptr<Contents>& contents = locked.block->contents;
  if (contents == nullptr) {
    contents = std::make_unique<Contents>();
  }
  contents->replace(reinterpret_cast<std::uintptr_t>(memory), size, outcome);
}

HostMemory use_host_range(const Target& target, const void* memory, std::size_t size,
                          const char* role) {
  LockedBlock locked = locate_on_host(memory, size, role);
  if (!locked || !is_pinned(locked)) {
    return HostMemory::pageable;
  }
  HostPages& pages = *locked.block->segment->pages;
  use_block(locked, target);
  return pages.try_pin_for(target.stream.device) ? HostMemory::pinned : HostMemory::pageable;
}

void check_host_range(const void* memory, std::size_t size, const char* role) {
  locate_on_host(memory, size, role);
}

UsedMemory use_memory(const Target& target, const void* memory, const char* role) {
  LockedBlock locked = locate(memory);
  if (!locked) {
    Device* owner = shared_memory_device(memory, 0, role);
    if (owner != nullptr && owner->backend != target.stream.device.backend) {
      refuse_shared(*owner, role, target.stream.device.id.c_str());
    }
    use_foreign_range(target, memory, 1);
    if (const PinnedAccess pinned(memory, 1); pinned.covers_all()) {
      pinned.use_on(target);
    }
    return {owner, {}};
  }
  check_live(locked, memory, 0, role);
  Device& device = target.stream.device;
  HostPages* pages = locked.block->segment->pages.get();
  if (pages == nullptr && owner_of(locked).backend != device.backend) {
    refuse_place(locked, role, device.id.c_str());
  }
  const std::size_t rest =
      locked.block->address + locked.block->requested - reinterpret_cast<std::uintptr_t>(memory);
  UsedMemory used{pages == nullptr ? &owner_of(locked) : nullptr,
                  read_by(target, locked, memory, rest)};
  use_block(locked, target);
  if (pages != nullptr && !pages->pin_for(device)) {
    fail(PLUGPU_UNSUPPORTED,
         "{} is pinned memory from another backend's driver, which {} cannot reach", role,
         device.id.c_str());
  }
  return used;
}

Device* allocating_device(const void* memory) {
  const LockedBlock locked = locate(memory);
  if (!locked) {
    return shared_memory_device(memory, 0, "the memory");
  }
  return !is_pinned(locked) ? &owner_of(locked) : nullptr;
}

bool is_pinned_buffer(const void* memory) {
  const LockedBlock locked = locate(memory);
  return locked && is_pinned(locked);
}

void check_device_memory(const Device& device, const void* memory) {
  const char* role = "the memory";
  if (const LockedBlock locked = locate_range(memory, 0, role)) {
    if (is_pinned(locked) || &owner_of(locked) != &device) {
      refuse_place(locked, role, device.id.c_str());
    }
  } else if (const Device* owner = shared_memory_device(memory, 0, role);
             owner != nullptr && owner != &device) {
    refuse_shared(*owner, role, device.id.c_str());
  }
}

void check_aligned(const void* memory, std::size_t alignment, const char* role) {
  if ((reinterpret_cast<std::uintptr_t>(memory) & (alignment - 1)) != 0) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "{} ({}) is not aligned to {} bytes", role, memory, alignment);
  }
}

std::size_t bytes_of(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "{} elements of {} bytes are more than memory can hold", count,
         size);
  }
  return bytes;
}

}  // namespace plugpu::core
