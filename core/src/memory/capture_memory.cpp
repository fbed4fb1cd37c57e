#include "memory/capture_memory.hpp"

#include <algorithm>

#include "memory/block_ref.hpp"
#include "memory/block_users.hpp"
#include "memory/pool.hpp"
#include "runtime/capture_forks.hpp"

namespace plugpu::core {
namespace {

constexpr unsigned most_spares_to_look_at = 16;

// In place of a tier: small and large requests keep to their own segments here too.
unsigned kind_of(SizeClass size_class) noexcept {
  return static_cast<unsigned>(size_class);
}

}  // namespace

void* CaptureMemory::allocate(Stream& stream, Arena& arena, std::size_t size) {
  Pool& pool = arena.pool;
  const Request request = pool.request_for(size);
  begin(stream, arena);
  for (bool may_add_room = true;; may_add_room = false) {
    std::unique_lock guard(arena.lock);
    const Grant grant = arena.capture != nullptr ? arena.capture->take_spare(request) : Grant{};
    const bool is_growing = arena.capture != nullptr && arena.capture->is_outgrown_by(request);
    guard.unlock();
    if (grant.block != nullptr) {
      return pool.account(grant).pointer();
    }
    if (!is_growing || !may_add_room || !add_room(arena, pool.request_for(2 * size))) {
      break;
    }
  }
  Block& block = pool.allocate(arena, size);
  if (const LockedBlock locked = lock_block(block); locked.arena->capture != nullptr) {
    locked.arena->capture->keep(block);
  }
  return block.pointer();
}

void CaptureMemory::begin(Stream& stream, Arena& arena) {
  if (const std::lock_guard guard(arena.lock); arena.capture != nullptr) {
    return;
  }
  const auto made = std::make_shared<CaptureMemory>(arena);
  keep_for_graph(stream, made.get(), made);
  const std::lock_guard guard(arena.lock);
  if (arena.capture == nullptr && stream.in_our_capture()) {
    arena.capture = made.get();
  }
}

// A graph has the addresses of its blocks, so one that is outgrown cannot go back. Where that has
// happened to more than a few, the next is twice as large, which bounds their sum.
bool CaptureMemory::is_outgrown_by(const Request& request) const noexcept {
  std::size_t wasted = 0;
  const unsigned kind = kind_of(request.size_class);
  auto entry = spare_.lower_bound({kind, request.size, 0, 0});
  for (unsigned seen = 0; seen < most_spares_to_look_at && entry != spare_.begin(); ++seen) {
    --entry;
    wasted += entry->first.tier == kind ? entry->first.size : 0;
  }
  return request.size_class == SizeClass::large && wasted > request.size;
}

bool CaptureMemory::add_room(Arena& arena, const Request& request) {
  const Grant grant = arena.pool.try_find(arena, request);
  if (grant.block == nullptr) {
    return false;
  }
  const LockedBlock locked = lock_block(*grant.block);
  locked.arena->ungrant(grant);
  if (CaptureMemory* capture = locked.arena->capture) {
    capture->keep(*grant.block);
    return capture->take_back(*grant.block);
  }
  locked.arena->stamp(*grant.block);
  locked.arena->put(*grant.block);
  return false;
}

CaptureMemory::~CaptureMemory() {
  CaptureMemory::capture_ended();
  for (const auto& [block, uses] : blocks_) {
    LockedBlock locked = lock_block(*block);
    const BlockRef last(locked);
    --block->references;
    locked.guard.unlock();
  }
}

void CaptureMemory::keep(Block& block) {
  blocks_.try_emplace(&block);
  ++block.references;
}

Grant CaptureMemory::take_spare(const Request& request) {
  spare_some_waiting();
  const unsigned kind = kind_of(request.size_class);
  auto found = spare_.lower_bound({kind, request.size, 0, 0});
  for (unsigned seen = 0;; ++seen, ++found) {
    if (found == spare_.end() || found->first.tier != kind || seen == most_spares_to_look_at) {
      return {};
    }
    if (Arena::suits(*found->second, request)) {  // A result may outlive the graph.
      break;
    }
  }
  Block& block = *found->second;
  if (block.size > request.size) {
    Block& rest = block.segment->blocks.split(block, request.size);
    list(rest);
    keep(rest);
  }
  block.node = spare_.extract(found);
  blocks_.at(&block) = {last_spared_, {}};
  return arena_.grant(block, request);
}

void CaptureMemory::use(LockedBlock locked, Stream& user) {
  if (locked.arena->stream.get() == &user) {
    return;
  }
  const std::shared_ptr<Stream> home = locked.arena->stream;
  Uses& uses = locked.arena->capture->blocks_.at(locked.block);
  const auto is_user = [&](StreamPosition fork) { return fork.stream == user.id; };
  if (std::none_of(uses.forks.begin(), uses.forks.end(), is_user)) {
    uses.forks.push_back({user.id});
  }
  const StreamPosition last_owner = uses.last_owner;
  locked.guard.unlock();
  if (last_owner.stream != 0 && !follows_in_capture(user, last_owner)) {
    order_in_capture(user, *home);
  }
}

bool CaptureMemory::take_back(Block& block) {
  if (!has(block) || block.references != 1 || !block.users.empty()) {
    return false;
  }
  for (StreamPosition& fork : blocks_.at(&block).forks) {
    fork = captured_so_far(*arena_.stream, fork.stream);
  }
  if (!spare_if_unused(block)) {
    waiting_.push_back(&block);
  }
  return true;
}

// A few in turn, since some may wait until the capture ends.
void CaptureMemory::spare_some_waiting() {
  for (auto left = std::min<std::size_t>(waiting_.size(), most_spares_to_look_at); left > 0;
       --left) {
    if (!spare_if_unused(*waiting_.front())) {
      waiting_.push_back(waiting_.front());
    }
    waiting_.pop_front();
  }
}

bool CaptureMemory::spare_if_unused(Block& block) {
  const Stream& home = *arena_.stream;
  const std::vector<StreamPosition>& forks = blocks_.at(&block).forks;
  const auto is_awaited = [&](StreamPosition fork) { return follows_in_capture(home, fork); };
  if (block.references != 1 || !block.users.empty() ||
      !std::all_of(forks.begin(), forks.end(), is_awaited)) {
    return false;
  }
  last_spared_ = captured_so_far(home, home.id);
  note_memory(MemoryAction::free, arena_, block.address, block.requested);
  block.contents.reset();
  if (is_spare(block.after)) {
    block.after->node = spare_.extract(block.after->entry);
    absorb_next(block);
  }
  Block* merged = &block;
  if (is_spare(block.before)) {
    merged = block.before;
    merged->node = spare_.extract(merged->entry);
    absorb_next(*merged);
  }
  list(*merged);
  return true;
}

bool CaptureMemory::is_spare(const Block* block) noexcept {
  return block != nullptr && block->state == Block::State::spare;
}

void CaptureMemory::list(Block& block) noexcept {
  block.state = Block::State::spare;
  block.node.key() = {kind_of(block.segment->size_class), block.size, block.segment->serial,
                      block.address};
  block.entry = spare_.insert(std::move(block.node)).position;
}

void CaptureMemory::absorb_next(Block& block) noexcept {
  blocks_.erase(block.after);
  block.segment->blocks.absorb_next(block);
}

void CaptureMemory::launched_on(Stream& stream) {
  for (const auto& [block, uses] : blocks_) {
    declare_use(lock_block(*block), stream);
  }
}

Outcome CaptureMemory::contents() {
  Outcome all;
  for (const auto& [block, uses] : blocks_) {
    all = Outcome::both(all, contents_of(lock_block(*block), block->pointer(), block->size));
  }
  return all;
}

void CaptureMemory::capture_ended() noexcept {
  const std::lock_guard guard(arena_.lock);
  if (arena_.capture == this) {
    arena_.capture = nullptr;
  }
  while (!spare_.empty()) {
    Block& block = *spare_.begin()->second;
    block.node = spare_.extract(spare_.begin());
    block.state = Block::State::held;
    block.requested = block.size;
    note_memory(MemoryAction::allocate, arena_, block.address, block.size);
  }
}

}  // namespace plugpu::core
