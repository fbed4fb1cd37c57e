#include "modules/fiber_stacks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "modules/address_sanitizer.hpp"

namespace plugpu::cpu {
namespace {

// For printf, the math library, a signal's handler and recursion. CUDA gives the last 1 KiB.
constexpr std::size_t spare_stack_bytes = std::size_t{128} * 1024;

// A guard page splits a mapping, and a process may have only 65,530 of those. On a large machine
// the stacks would need more, so the last ones go without.
constexpr std::uint32_t most_guards = 8192;
constinit std::atomic<std::uint32_t> guards{0};

std::size_t page_bytes() noexcept {
  return static_cast<std::size_t>(getpagesize());
}

}  // namespace

void FiberStacks::make_room_for(std::uint64_t frame_bytes) noexcept {
  // An odd number of pages, so that the stacks' tops spread over the sets of the caches.
  const std::size_t pages = ((frame_bytes + spare_stack_bytes) / page_bytes() + 2) | 1;
  if (pages * page_bytes() > mapping_size_) {
    unmap();
    mapping_size_ = pages * page_bytes();
  }
}

FiberStacks::Stack* FiberStacks::map() noexcept {
  void* mapping = mmap(nullptr, mapping_size_, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) {
    return nullptr;
  }
  madvise(mapping, mapping_size_, MADV_NOHUGEPAGE);
  if (guards < most_guards && mprotect(mapping, page_bytes(), PROT_NONE) == 0) {
    ++guards;
    ++guard_count_;
  }
  // And likewise within a page.
  constexpr std::size_t stagger = std::size_t{5} * 64;
  const std::size_t unused = count_ * stagger % page_bytes();
  return &(stacks_[count_++] = {static_cast<char*>(mapping), mapping_size_ - unused});
}

void FiberStacks::unmap() noexcept {
  while (count_ != 0) {
    char* mapping = stacks_[--count_].bottom;
    if (has_address_sanitizer()) {
      __asan_unpoison_memory_region(mapping, mapping_size_);  // Frames that never returned.
    }
    munmap(mapping, mapping_size_);
  }
  free_count_ = 0;
  guards -= std::exchange(guard_count_, 0);
}

}  // namespace plugpu::cpu
