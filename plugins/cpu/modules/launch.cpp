#include "modules/launch.hpp"

#include <sched.h>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/float_environment.hpp>
#include <plugpu/sdk/host.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstring>
#include <memory>
#include <new>

#include "affinity.hpp"
#include "base/demangling.hpp"
#include "modules/shared_memory_guard.hpp"

namespace plugpu::cpu {
namespace {

using Coordinates = std::array<unsigned, 3>;

// It takes no lock, so a fork may come at any time. A core starts at a place of its own, and so
// tends to get the stacks that are in its cache.
constinit std::array<std::atomic<BlockRunner*>, 512> idle_runners{};

std::atomic<BlockRunner*>& runner_slot(std::size_t step) noexcept {
  return idle_runners[(static_cast<std::size_t>(sched_getcpu()) + step) % idle_runners.size()];
}

struct KeepRunner {
  void operator()(BlockRunner* runner) const noexcept {
    for (std::size_t step = 0; step < idle_runners.size(); ++step) {
      if (BlockRunner* none = nullptr; runner_slot(step).compare_exchange_strong(none, runner)) {
        return;
      }
    }
    delete runner;
  }
};
using BorrowedRunner = std::unique_ptr<BlockRunner, KeepRunner>;

// Null if the host is out of memory.
BorrowedRunner borrow_runner() noexcept {
  for (std::size_t step = 0; step < idle_runners.size(); ++step) {
    if (std::atomic<BlockRunner*>& slot = runner_slot(step); slot.load() != nullptr) {
      if (BlockRunner* runner = slot.exchange(nullptr)) {
        return BorrowedRunner(runner);
      }
    }
  }
  return BorrowedRunner(new (std::nothrow) BlockRunner());
}

Coordinates coordinates_of(std::uint64_t number, const Coordinates& size) noexcept {
  const auto [size_x, size_y, size_z] = size;
  return {static_cast<unsigned>(number % size_x), static_cast<unsigned>(number / size_x % size_y),
          static_cast<unsigned>(number / size_x / size_y)};
}

std::string coordinates_text(const Coordinates& place) {
  const auto [x, y, z] = place;
  return '(' + std::to_string(x) + ", " + std::to_string(y) + ", " + std::to_string(z) + ')';
}

std::string fault_text(const BlockFault& fault) {
  if (fault.kind == BlockFault::Kind::assertion) {
    return std::string("failed an assertion at ") + fault.file + ':' + std::to_string(fault.line) +
           ": " + fault.assertion;
  }
  if (fault.kind == BlockFault::Kind::deadlock) {
    std::array<char, sizeof "ffffffffffffffff"> digits{};
    std::to_chars(digits.begin(), digits.end(), fault.awaited_lanes, 16);
    return std::string("is at a warp's barrier that can never complete: the lanes 0x") +
           digits.data() +
           " are in its mask, but wait at __syncthreads or with another mask. Have them all make "
           "the call, or leave them out of the mask";
  }
  return fault.kind == BlockFault::Kind::trap ? "called __trap"
                                              : "has no stack, since the host is out of memory";
}

// A type's alignment divides its size.
std::size_t alignment_for(std::size_t size) noexcept {
  return size & -size;
}

}  // namespace

// One run of a launch. Workers take its blocks in rising order, so a block may wait for an earlier
// one. They take fewer at a time towards the end, so that they finish together.
class Launch::Pass {
 public:
  explicit Pass(const Launch& launch) noexcept : launch_(launch) {
    for (const unsigned extent : launch.work_.grid) {
      block_count_ *= extent;
    }
    workers_ = block_count_ > 1 ? std::min<std::uint64_t>(block_count_, usable_cores()) : 1;
  }

  std::optional<std::string> run() {
    sdk::host().parallel_for(
        workers_, [](void* self, std::uint64_t /*index*/) { static_cast<Pass*>(self)->work(); },
        this);
    if (!has_failed_) {
      return std::nullopt;
    }
    constexpr std::size_t longest_name = 200;  // So that the reason fits a plugin's message.
    return "the kernel " + core::demangled(launch_.kernel_.entry->symbol).substr(0, longest_name) +
           " stopped: thread " +
           coordinates_text(coordinates_of(fault_.thread, launch_.work_.block)) + " of block " +
           coordinates_text(failed_block_) + ' ' + fault_text(fault_);
  }

 private:
  void work() noexcept {
    if (next_block_ >= block_count_) {
      return;
    }
    const BorrowedRunner runner = borrow_runner();
    if (runner == nullptr) {
      stop({.kind = BlockFault::Kind::no_stack}, {});
      return;
    }
    const sdk::DefaultFloatEnvironment environment;
    // Note [Touching the thread-locals]
    // A thread's first access allocates them. With TLS descriptors, glibc before 2.40 loses the
    // vector registers when it does, so that must not happen in a kernel.
    launch_.kernel_.module->table().thread_anchor();
    const SharedMemoryGuard guard(*launch_.kernel_.module, launch_.shared_memory_);
    runner->prepare(launch_.work_);
    for (std::uint64_t first = next_block_; first < block_count_; first = next_block_) {
      constexpr std::uint64_t shares_for_each = 4;
      const std::uint64_t share = (block_count_ - first) / (workers_ * shares_for_each);
      const std::uint64_t end = first + std::max<std::uint64_t>(share, 1);
      if (next_block_.compare_exchange_strong(first, end)) {
        run_blocks(*runner, first, end);
      }
    }
  }

  void run_blocks(BlockRunner& runner, std::uint64_t first, std::uint64_t end) noexcept {
    const Coordinates& grid = launch_.work_.grid;
    while (first < end && !has_failed_) {
      const Coordinates block = coordinates_of(first, grid);
      const std::uint64_t count =
          std::min<std::uint64_t>(end - first, grid.front() - block.front());
      const BlockFault fault = runner.run(block, static_cast<unsigned>(count));
      if (fault.kind != BlockFault::Kind::none) {
        stop(fault, runner.block());
      }
      first += count;
    }
  }

  void stop(const BlockFault& fault, const Coordinates& block) noexcept {
    next_block_ = block_count_;
    if (!has_failed_.exchange(true)) {
      fault_ = fault;
      failed_block_ = block;
    }
  }

  const Launch& launch_;
  std::uint64_t block_count_ = 1;
  std::uint64_t workers_;
  std::atomic<std::uint64_t> next_block_{0};
  std::atomic<bool> has_failed_{false};
  BlockFault fault_;
  Coordinates failed_block_{};
};

Launch::Launch(const LoadedKernel& kernel, const plugpu_launch_shape& shape,
               const void* const* arguments)
    : kernel_(kernel),
      shared_memory_(shape.shared_memory),
      addresses_(kernel.parameter_sizes.size()),
      work_{.kernel = kernel.entry,
            .arguments = addresses_.data(),
            .grid = {shape.grid_x, shape.grid_y, shape.grid_z},
            .block = {shape.block_x, shape.block_y, shape.block_z},
            .warp_size = kernel.module->warp_size(),
            .frame_bytes = kernel.module->frame_bytes()} {
  const double threads = 1.0 * shape.block_x * shape.block_y * shape.block_z;
  if (threads == 0 || threads > kernel.entry->max_threads) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                     "a block of " + core::demangled(kernel.entry->symbol) + " has from 1 to " +
                         std::to_string(kernel.entry->max_threads) + " threads");
  }
  if (shared_memory_ > kernel.max_dynamic_shared_memory()) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                     core::demangled(kernel.entry->symbol) + " can have " +
                         std::to_string(kernel.max_dynamic_shared_memory()) +
                         " bytes of dynamic shared memory, not " + std::to_string(shared_memory_));
  }
  std::size_t room = 0;
  for (const unsigned size : kernel.parameter_sizes) {
    room += size + alignment_for(size);
  }
  values_.resize(room);
  void* next = values_.data();
  for (std::size_t index = 0; index < addresses_.size(); ++index) {
    const std::size_t size = kernel.parameter_sizes[index];
    addresses_[index] = std::align(alignment_for(size), size, next, room);
    next = mempcpy(next, arguments[index], size);
    room -= size;
  }
}

std::optional<std::string> Launch::run() const {
  return Pass(*this).run();
}

}  // namespace plugpu::cpu
