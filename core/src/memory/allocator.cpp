#include "memory/allocator.hpp"

#include "diagnostics/attempt.hpp"
#include "memory/block_ref.hpp"
#include "memory/capture_memory.hpp"
#include "memory/pool.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/synchronize.hpp"

namespace plugpu::core {
namespace {

[[noreturn]] void refuse_free(const LockedBlock& locked, void* memory) {
  if (!locked) {
    fail(PLUGPU_INVALID_HANDLE,
         "cannot free {}: plugpu did not allocate it, or it is freed already", memory);
  }
  const Block& block = *locked.block;
  const char* device = locked.arena->pool.device.id.c_str();
  if (block.state != Block::State::live) {
    fail(PLUGPU_INVALID_HANDLE, "cannot free {} on {}: it is freed already", memory, device);
  }
  fail(PLUGPU_INVALID_HANDLE, "cannot free {} on {}: it lies inside the allocation at {}", memory,
       device, block.pointer());
}

// Ends the owner's part.
LockedBlock take_from_owner(void* memory) {
  LockedBlock locked = locate(memory);
  if (!locked || locked.block->state != Block::State::live || locked.block->pointer() != memory)
      [[unlikely]] {
    refuse_free(locked, memory);
  }
  locked.arena->count_freed(*locked.block);
  locked.block->state = Block::State::held;
  return locked;
}

// A graph that is being captured on `stream` may have the block's address, and would write to it
// long after the stream has moved on.
void keep_if_captured(const BlockRef& reference, Stream& stream) {
  if (!stream.may_be_captured()) {
    return;
  }
  const Stream::Visit visit(stream);
  if (!stream.in_our_capture() && visit.look() != Stream::Visit::Found::captured) {
    return;
  }
  attempt(PLUGPU_LOG_WARNING, "keeping memory for a graph", [&] {
    if (!keep_for_graph(stream, &reference.block(), reference.share())) {
      reference.keep_for_good();
    }
  });
}

// Unlocks, and gives a reference to the block to each graph that needs one.
void keep_for_graphs(LockedBlock& locked, const BlockRef& reference) {
  std::unique_lock guard = std::move(locked.guard);
  const std::shared_ptr<Stream> home = locked.arena->stream;
  const Streams users = locked.block->users.all();
  guard.unlock();
  if (home != nullptr) {
    keep_if_captured(reference, *home);
  }
  for (const auto& user : users) {
    keep_if_captured(reference, *user);
  }
}

void free_slowly(LockedBlock locked) {
  if (CaptureMemory* capture = locked.arena->capture;
      capture != nullptr && capture->take_back(*locked.block)) {
    return;
  }
  const BlockRef reference(locked);
  keep_for_graphs(locked, reference);
}

void keep_new_block(Block& block, Stream& stream) {
  Allocation owner(block.pointer());
  keep_for_graph(stream, &block, BlockRef::on(block.pointer()));
  [[maybe_unused]] const void* callers = owner.release();
}

// See Note [Per-thread streams].
void mark_last_owners_work(Block& block, Stream& stream) noexcept {
  const Moment freed_at = lock_block(block).block->freed_at;
  stream.mark(freed_at);
}

}  // namespace

void* allocate(Stream& stream, std::size_t size) {
  Arena* arena = stream.arena.load();
  if (arena == nullptr) [[unlikely]] {
    arena = &pools_of(stream.device).device.arena_for(stream);
  }
  if (stream.in_our_capture() && arena->pool.caching) [[unlikely]] {
    return CaptureMemory::allocate(stream, *arena, size);
  }
  Block& block = arena->pool.allocate(*arena, size);
  if (stream.in_our_capture()) [[unlikely]] {
    keep_new_block(block, stream);
  } else if (stream.kind == Stream::Kind::per_thread) [[unlikely]] {
    mark_last_owners_work(block, stream);
  }
  return block.pointer();
}

void* allocate_pinned(Device& device, std::size_t size) {
  Pool& pool = pools_of(device).pinned;
  return pool.allocate(pool.common_arena(), size).pointer();
}

void* try_allocate_pinned(Device& device, std::size_t size) {
  Pool& pool = pools_of(device).pinned;
  const Grant grant = pool.try_find(pool.common_arena(), pool.request_for(size));
  return grant.block != nullptr ? pool.account(grant).pointer() : nullptr;
}

bool pin_for(const void* memory, Device& device) {
  LockedBlock locked = locate(memory);
  if (!locked) {
    return false;
  }
  HostPages& pages = *locked.block->segment->pages;
  locked.guard.unlock();
  return pages.is_of_core() ? pages.pin_for(device) : pages.try_pin_for(device);
}

void free_in_order(void* memory) {
  LockedBlock locked = take_from_owner(memory);
  Arena& arena = *locked.arena;
  Block& block = *locked.block;
  if (block.references != 0 || !block.users.empty() || !arena.pool.caching ||
      (arena.stream != nullptr && arena.stream->may_be_captured())) [[unlikely]] {
    free_slowly(std::move(locked));
    return;
  }
  arena.stamp(block);
  arena.put(block);
}

void free_after_device(void* memory) {
  LockedBlock locked = take_from_owner(memory);
  Device& device = locked.arena->pool.device;
  wait_and_clean_up(device, {}, [&] {
    const BlockRef reference(locked);
    keep_for_graphs(locked, reference);
    if (outlast_device(device, reference.share())) {
      const LockedBlock again = lock_block(reference.block());
      if (again.block->references == 1) {
        again.block->users.remove_those_of(device);
      }
    }
  });
}

void FreeInOrder::operator()(void* memory) const noexcept {
  attempt(PLUGPU_LOG_WARNING, "freeing memory", [&] { free_in_order(memory); });
}

}  // namespace plugpu::core
