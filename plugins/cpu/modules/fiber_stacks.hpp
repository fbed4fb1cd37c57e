#pragma once

#include <plugpu/kernel/cpu_abi.cuh>

#include <array>
#include <cstddef>
#include <cstdint>

namespace plugpu::cpu {

inline constexpr std::uint32_t most_block_threads = PLUGPU_CPU_BLOCK_THREADS;

// The stacks of one worker's fibers. Each is mapped when it is first needed, and then kept.
class FiberStacks {
 public:
  struct Stack {
    char* bottom;
    std::size_t size;
  };

  FiberStacks() = default;
  ~FiberStacks() { unmap(); }
  FiberStacks(const FiberStacks&) = delete;
  FiberStacks& operator=(const FiberStacks&) = delete;

  // While none is taken.
  void make_room_for(std::uint64_t frame_bytes) noexcept;

  // The one that was given back last. Null if the system has no room for another.
  Stack* take() noexcept { return free_count_ != 0 ? free_[--free_count_] : map(); }
  void give_back(Stack* stack) noexcept { free_[free_count_++] = stack; }

  // Those that are taken too.
  void unmap() noexcept;

 private:
  Stack* map() noexcept;

  std::size_t mapping_size_ = 0;
  std::uint32_t count_ = 0;
  std::uint32_t free_count_ = 0;
  std::uint32_t guard_count_ = 0;
  std::array<Stack*, most_block_threads> free_{};
  std::array<Stack, most_block_threads> stacks_{};
};

}  // namespace plugpu::cpu
