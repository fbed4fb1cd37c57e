#include "memory/block_users.hpp"

#include "memory/pool.hpp"

namespace plugpu::core {

void refuse_freed(const Device& owner, const void* memory, const char* role) {
  fail(PLUGPU_INVALID_HANDLE, "{} ({}, on {}) has been freed", role, memory, owner.id.c_str());
}

void refuse_overrun(const Device& owner, std::size_t size, std::size_t offset,
                    std::size_t allocated, const char* role) {
  fail(PLUGPU_INVALID_ARGUMENT,
       "{} passes the end of its allocation on {}: {} bytes from offset {}, of {} bytes", role,
       owner.id.c_str(), size, offset, allocated);
}

void check_live(const LockedBlock& locked, const void* memory, std::size_t size, const char* role) {
  const Block& block = *locked.block;
  // What a graph or a DLPack tensor holds is still good, though its owner has let go.
  if (block.state != Block::State::live && block.state != Block::State::held) [[unlikely]] {
    refuse_freed(locked.arena->pool.device, memory, role);
  }
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) - block.address;
  if (offset > block.requested || size > block.requested - offset) [[unlikely]] {
    refuse_overrun(locked.arena->pool.device, size, offset, block.requested, role);
  }
}

Outcome contents_of(const LockedBlock& locked, const void* memory, std::size_t size) {
  std::unique_ptr<Contents>& contents = locked.block->contents;
  if (contents == nullptr) [[likely]] {
    return {};
  }
  Outcome outcome = contents->outcome(reinterpret_cast<std::uintptr_t>(memory), size);
  if (contents->is_all_right()) {
    contents.reset();
  }
  return outcome;
}

void declare_use(LockedBlock locked, Stream& stream) {
  if (is_user(locked, stream)) {
    return;
  }
  // The block may have been reused in its own stream's order, with its last owner's work still
  // queued.
  Block& block = *locked.block;
  if (const std::shared_ptr<Stream> home = locked.arena->stream;
      home != nullptr && !home->has_passed(block.freed_at)) {
    const Moment freed_at = block.freed_at;
    locked.guard.unlock();
    order_after(stream, *home, freed_at);
    locked = lock_block(block);
  }
  Streams unsure;
  if (!is_user(locked, stream)) {
    locked.block->users.add(stream, unsure);
  }
  locked.guard.unlock();
  refresh_all(unsure);
}

}  // namespace plugpu::core
