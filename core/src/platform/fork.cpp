#include "platform/fork.hpp"

#include <pthread.h>

#include <atomic>

#include "base/lock.hpp"

namespace plugpu::core {
namespace {

constinit std::atomic<std::uint32_t> forks_so_far{0};

void free_locks_in_child() {
  forks_so_far.fetch_add(1, std::memory_order_relaxed);
  Lock::unlock_all();
}

// The priority puts these handlers ahead of every on_fork_child(), which is the order in which they
// run in the child.
[[gnu::constructor(101)]] void install_fork_handlers() {
  pthread_atfork(Lock::lock_all, Lock::unlock_all, free_locks_in_child);
}

}  // namespace

std::uint32_t fork_generation() noexcept {
  return forks_so_far.load(std::memory_order_relaxed);
}

void on_fork_child(void (*repair)() noexcept) noexcept {
  pthread_atfork(nullptr, nullptr, repair);
}

}  // namespace plugpu::core
