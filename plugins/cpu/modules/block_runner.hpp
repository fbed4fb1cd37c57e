#pragma once

// Note [Running a block]
// One worker runs all the threads of a block. A fiber runs them in order, as a plain loop, until
// one of them waits. That thread keeps the fiber, and a new fiber goes on with the next thread.
//
// A wait only notes itself and jumps to the next thread that is ready. When none is, every thread
// that has started is waiting or has ended, so that is the time to see whose wait is over: first in
// the warps, and then, once all threads have started, at the barrier. If nobody's is, none ever
// will be. A thread that has ended counts as arrived everywhere.
//
// A thread that yields (see Note [Spinning]) goes on once no other thread can. Its warp's
// operations and the barrier wait for it meanwhile.

#include <plugpu/kernel/cpu_abi.cuh>

#include <boost/context/detail/fcontext.hpp>

#include <array>
#include <cstdint>

#include "modules/fiber_stacks.hpp"

namespace plugpu::cpu {

// Why a block could not finish.
struct BlockFault {
  enum class Kind : std::uint8_t { none, trap, assertion, deadlock, no_stack };

  Kind kind = Kind::none;
  unsigned thread = 0;
  const char* assertion = nullptr;
  const char* file = nullptr;
  unsigned line = 0;
  std::uint64_t awaited_lanes = 0;
};

class BlockRunner : private plugpu_cpu_block {
 public:
  struct Work {
    const plugpu_cpu_kernel* kernel;
    const void* const* arguments;
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    unsigned warp_size;
    std::uint64_t frame_bytes;
  };

  BlockRunner() noexcept;

  void prepare(const Work& work) noexcept;

  // Runs `count` blocks along x. After a fault, block() is the one that had it.
  [[nodiscard]] BlockFault run(std::array<unsigned, 3> first, unsigned count) noexcept;
  [[nodiscard]] std::array<unsigned, 3> block() const noexcept {
    return {index[0], index[1], index[2]};
  }

 private:
  // Boost's `fiber` class is a wrapper of this layer, and cannot end a call with a jump.
  using Context = boost::context::detail::fcontext_t;
  using Transfer = boost::context::detail::transfer_t;
  using Lanes = std::uint64_t;
  using Stack = FiberStacks::Stack;

  // What can run next, besides a thread by its number.
  static constexpr unsigned new_fiber = most_block_threads;
  static constexpr unsigned worker = new_fiber + 1;
  static constexpr unsigned nobody = worker + 1;
  static constexpr unsigned most_warps = most_block_threads / 32;

  struct Warp {
    Lanes live = 0;  // Those that have waited and not ended.
    Lanes exchanging = 0;
    Lanes converging = 0;
    Lanes yielding = 0;
  };

  template <typename Value>
  using PerThread = std::array<Value, most_block_threads>;

  static Transfer on_barrier(plugpu_cpu_block* block, unsigned thread) noexcept;
  static Transfer on_exchange(plugpu_cpu_block* block, unsigned thread, unsigned long long mask,
                              unsigned long long value) noexcept;
  static Transfer on_converge(plugpu_cpu_block* block, unsigned thread,
                              unsigned long long site) noexcept;
  static Transfer on_yield(plugpu_cpu_block* block, unsigned thread) noexcept;
  static void on_fail(plugpu_cpu_block* block, unsigned thread, const char* assertion,
                      const char* file, unsigned line) noexcept;
  static void fiber_body(Transfer from) noexcept;

  void run_new_threads() noexcept;
  Transfer wait_in_warp(unsigned thread, Lanes Warp::*kind) noexcept;
  Transfer wait(unsigned thread) noexcept;
  Transfer wait_slowly(unsigned thread) noexcept;
  Transfer switch_to(unsigned next, unsigned self) noexcept;
  Transfer switch_rarely(unsigned next, unsigned self, void* handed) noexcept;
  [[nodiscard]] Stack finish_switch() const noexcept;

  unsigned find_next() noexcept;
  bool release_warp(unsigned number) noexcept;
  void set_aside(unsigned thread) noexcept;
  void resume_yielded() noexcept;
  void release_lanes(unsigned first_thread, Lanes released, Lanes taking_part) noexcept;
  [[nodiscard]] Lanes lanes_with_key(unsigned first_thread, Lanes among,
                                     std::uint64_t key) const noexcept;
  [[nodiscard]] Lanes lane_of(unsigned thread) const noexcept {
    return Lanes{1} << (thread & ((1U << warp_shift_) - 1));
  }

  const plugpu_cpu_kernel* kernel_ = nullptr;
  unsigned thread_count_ = 0;
  unsigned warp_shift_ = 0;
  unsigned row_end_ = 0;
  unsigned started_ = 0;  // The threads below this have waited or ended.
  bool has_sanitizer_;

  // The two lists trade places when the barrier opens.
  std::array<PerThread<std::uint16_t>, 2> lists_{};
  std::uint16_t* ready_ = lists_.front().data();
  std::uint16_t* at_barrier_ = lists_.back().data();
  unsigned next_ready_ = 0;
  unsigned ready_count_ = 0;
  unsigned barrier_count_ = 0;

  std::uint32_t waiting_warps_ = 0;  // A bit for each.
  std::uint32_t yielding_warps_ = 0;
  unsigned warp_releases_ = 0;
  std::array<Warp, most_warps> warps_{};
  PerThread<std::uint64_t> keys_{};  // The mask of an exchange, or the site where lanes converge.
  PerThread<unsigned long long> offered_{};
  PerThread<unsigned long long> exchanged_{};
  PerThread<unsigned long long> taking_part_{};

  std::array<Context, nobody + 1> contexts_{};
  std::array<Stack*, nobody + 1> stack_of_{};
  unsigned starter_ = nobody;  // Of the newest fiber.
  unsigned* newest_fibers_thread_ = nullptr;
  FiberStacks stacks_;
  Stack worker_stack_{};        // Known only under ASan.
  void* fake_stack_ = nullptr;  // ASan's, which all of a worker's fibers share.
  BlockFault fault_;
};

}  // namespace plugpu::cpu
