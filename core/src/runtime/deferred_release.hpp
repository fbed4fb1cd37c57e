#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/deferred_action.hpp"
#include "runtime/fence.hpp"

// Note [Deferred release]
// All of "do this when that work is done" is here: giving back blocks, graphs, modules and other
// runtimes' tensors, and destroying what host functions own. An action waits in the queue of one of
// its fences' streams. Only the front of a queue is ever asked, and a call looks at a few queues,
// so no cost grows with the backlog. Call all of this with no Lock held.
namespace plugpu::core {

// Has a later call below run the action, once the fences are done.
void release_after(std::vector<Fence> fences, DeferredAction action);

// Waits for the device. If a capture or a failure is in the way, it keeps `kept` until somebody
// else has, and does not return true.
bool outlast_device(Device& device, const std::shared_ptr<const void>& kept);

// Lists an action of the kind `soon`, for work at `position` that is done. Calls no plugin.
void list_for_cleanup(Device* device, StreamPosition position, std::function<void()> run);

// For the cleanup thread: runs those.
void run_listed_cleanups() noexcept;

// For calls that queue work. It asks a few queues, and runs what is ready to run `anywhere`, and
// those of the kind `also`, which is not `soon`.
void release_some(Release also = Release::anywhere) noexcept;

// For the end of every wait, whether it succeeded or not. `covered` is what was waited for.
void release_after_wait(Device& device, StreamPosition covered) noexcept;

// For a pool that is short of memory, after a wait for its device: the same, without the actions
// for a caller's thread.
void release_for_memory(Device& device) noexcept;

// Waits for the fences of the actions that name `pool`, as far as captures allow, and sees those
// actions done.
void wait_for_releases(const void* pool) noexcept;

}  // namespace plugpu::core
