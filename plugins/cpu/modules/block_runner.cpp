#include "modules/block_runner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "modules/address_sanitizer.hpp"

namespace plugpu::cpu {
namespace {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;

// A wait gives Boost's own record, which is laid out as a plugpu_cpu_handoff. To convert it would
// take code after the jump.
template <typename... Parameters, typename Result>
auto as_wait(Result (*function)(Parameters...) noexcept) noexcept {
  static_assert(sizeof(Result) == sizeof(plugpu_cpu_handoff));
  return reinterpret_cast<plugpu_cpu_handoff (*)(Parameters...)>(
      reinterpret_cast<void (*)()>(function));
}

unsigned lowest_bit(std::uint64_t bits) noexcept {
  return static_cast<unsigned>(std::countr_zero(bits));
}

}  // namespace

BlockRunner::BlockRunner() noexcept : plugpu_cpu_block{}, has_sanitizer_(has_address_sanitizer()) {
  barrier = as_wait(on_barrier);
  exchange = as_wait(on_exchange);
  converge = as_wait(on_converge);
  fail = on_fail;
  yield = as_wait(on_yield);
  values = exchanged_.data();
  lanes = taking_part_.data();
  stack_of_[worker] = &worker_stack_;
}

void BlockRunner::prepare(const Work& work) noexcept {
  kernel_ = work.kernel;
  arguments = work.arguments;
  std::ranges::copy(work.grid, grid_size);
  std::ranges::copy(work.block, block_size);
  thread_count_ = block_size[0] * block_size[1] * block_size[2];
  warp_shift_ = lowest_bit(work.warp_size);
  stacks_.make_room_for(work.frame_bytes);
}

BlockFault BlockRunner::run(std::array<unsigned, 3> first, unsigned count) noexcept {
  std::ranges::copy(first, index);
  end_x = row_end_ = index[0] + count;
  started_ = warp_releases_ = 0;
  switch_to(new_fiber, worker);  // What comes back is a fiber that will never be resumed.
  if (fault_.kind != BlockFault::Kind::none) {
    stacks_.unmap();
    next_ready_ = ready_count_ = barrier_count_ = waiting_warps_ = yielding_warps_ = votes = 0;
    warps_ = {};
  }
  return std::exchange(fault_, {});
}

BlockRunner::Transfer BlockRunner::on_barrier(plugpu_cpu_block* block, unsigned thread) noexcept {
  auto& self = *static_cast<BlockRunner*>(block);
  self.at_barrier_[self.barrier_count_++] = static_cast<std::uint16_t>(thread);
  return self.wait(thread);
}

BlockRunner::Transfer BlockRunner::on_exchange(plugpu_cpu_block* block, unsigned thread,
                                               unsigned long long mask,
                                               unsigned long long value) noexcept {
  auto& self = *static_cast<BlockRunner*>(block);
  self.keys_[thread] = mask;
  self.offered_[thread] = value;
  return self.wait_in_warp(thread, &Warp::exchanging);
}

BlockRunner::Transfer BlockRunner::on_converge(plugpu_cpu_block* block, unsigned thread,
                                               unsigned long long site) noexcept {
  auto& self = *static_cast<BlockRunner*>(block);
  self.keys_[thread] = site;
  return self.wait_in_warp(thread, &Warp::converging);
}

BlockRunner::Transfer BlockRunner::on_yield(plugpu_cpu_block* block, unsigned thread) noexcept {
  auto& self = *static_cast<BlockRunner*>(block);
  self.set_aside(thread);
  return self.wait(thread);
}

void BlockRunner::on_fail(plugpu_cpu_block* block, unsigned thread, const char* assertion,
                          const char* file, unsigned line) noexcept {
  auto& self = *static_cast<BlockRunner*>(block);
  self.fault_ = {
      .kind = assertion != nullptr ? BlockFault::Kind::assertion : BlockFault::Kind::trap,
      .thread = thread,
      .assertion = assertion,
      .file = file,
      .line = line};
  self.switch_to(worker, nobody);
}

void BlockRunner::fiber_body(Transfer from) noexcept {
  BlockRunner& self = *static_cast<BlockRunner*>(from.data);
  self.contexts_[self.starter_] = from.fctx;
  if (self.has_sanitizer_) {
    if (const Stack left = self.finish_switch(); self.starter_ == worker) {
      self.worker_stack_ = left;
    }
  }
  Stack* const stack = self.stack_of_[new_fiber];
  unsigned next = new_fiber;
  while (next == new_fiber) {
    self.stack_of_[new_fiber] = stack;
    self.run_new_threads();
    next = self.find_next();
  }
  self.stacks_.give_back(stack);
  self.switch_to(next, nobody);
}

// Returns when a thread that has waited ends, or when there are no more threads.
inline void BlockRunner::run_new_threads() noexcept {
  unsigned waiter = nobody;
  newest_fibers_thread_ = &waiter;
  if (started_ < block_size[0]) {
    kernel_->run(this, started_, 0, 0);
  } else {
    const unsigned row = started_ / block_size[0];
    kernel_->run(this, started_ % block_size[0], row % block_size[1], row / block_size[1]);
  }
  newest_fibers_thread_ = nullptr;
  if (waiter == nobody) {
    started_ = thread_count_;
  } else {
    warps_[waiter >> warp_shift_].live &= ~lane_of(waiter);
  }
}

inline BlockRunner::Transfer BlockRunner::wait_in_warp(unsigned thread,
                                                       Lanes Warp::*kind) noexcept {
  const unsigned number = thread >> warp_shift_;
  warps_[number].*kind |= lane_of(thread);
  waiting_warps_ |= 1U << number;
  return wait(thread);
}

// A thread's first wait is always slow, since threads start only while none is ready.
inline BlockRunner::Transfer BlockRunner::wait(unsigned thread) noexcept {
  if (next_ready_ == ready_count_ || has_sanitizer_) [[unlikely]] {
    return wait_slowly(thread);
  }
  // The stacks of a large block overflow the nearest cache, and the TLB.
  constexpr unsigned threads_ahead = 3;
  constexpr std::ptrdiff_t line = 64;
  const auto* soon = static_cast<const char*>(
      contexts_[ready_[std::min(next_ready_ + threads_ahead, ready_count_ - 1)]]);
  __builtin_prefetch(soon, 1);
  __builtin_prefetch(soon + line, 1);
  __builtin_prefetch(soon + 2 * line, 1);
  return jump_fcontext(contexts_[ready_[next_ready_++]], &contexts_[thread]);
}

[[gnu::noinline]] BlockRunner::Transfer BlockRunner::wait_slowly(unsigned thread) noexcept {
  if (thread >= started_) {
    started_ = thread + 1;
    end_x = index[0] + 1;
    warps_[thread >> warp_shift_].live |= lane_of(thread);
    stack_of_[thread] = stack_of_[new_fiber];
    *newest_fibers_thread_ = thread;
  }
  return switch_to(find_next(), thread);
}

// Whoever is resumed must store the context that it is handed.
inline BlockRunner::Transfer BlockRunner::switch_to(unsigned next, unsigned self) noexcept {
  void* handed = &contexts_[self];
  if (next == new_fiber) {
    Stack* stack = stack_of_[new_fiber] = stacks_.take();
    if (stack == nullptr) {
      fault_ = {.kind = BlockFault::Kind::no_stack, .thread = started_};
      next = worker;
    } else {
      contexts_[new_fiber] = make_fcontext(stack->bottom + stack->size, stack->size, fiber_body);
      starter_ = self;
      handed = this;
    }
  }
  if (next == self || has_sanitizer_) {
    return switch_rarely(next, self, handed);
  }
  return jump_fcontext(contexts_[next], handed);
}

[[gnu::noinline]] BlockRunner::Transfer BlockRunner::switch_rarely(unsigned next, unsigned self,
                                                                   void* handed) noexcept {
  if (next == self) {
    return {nullptr, &contexts_[nobody]};
  }
  __sanitizer_start_switch_fiber(&fake_stack_, stack_of_[next]->bottom, stack_of_[next]->size);
  const Transfer from = jump_fcontext(contexts_[next], handed);
  static_cast<void>(finish_switch());
  return from;
}

// Gives the stack that was left.
[[gnu::noinline]] BlockRunner::Stack BlockRunner::finish_switch() const noexcept {
  const void* bottom = nullptr;
  std::size_t size = 0;
  __sanitizer_finish_switch_fiber(fake_stack_, &bottom, &size);
  return {static_cast<char*>(const_cast<void*>(bottom)), size};
}

inline unsigned BlockRunner::find_next() noexcept {
  if (next_ready_ != ready_count_) {
    return ready_[next_ready_++];
  }
  next_ready_ = ready_count_ = 0;
  const bool have_all_started = started_ == thread_count_;
  // One warp at a time, which needs the fewest stacks and keeps them in the cache.
  while (waiting_warps_ != 0) {
    const unsigned number = lowest_bit(waiting_warps_);
    if (!have_all_started && number >= started_ >> warp_shift_) {
      break;
    }
    if (!release_warp(number)) {
      return worker;
    }
    if (ready_count_ != 0) {
      return ready_[next_ready_++];
    }
  }
  if (!have_all_started) {
    return new_fiber;
  }
  if (yielding_warps_ != 0) {
    resume_yielded();
    return ready_[next_ready_++];
  }
  if (barrier_count_ != 0) {
    std::swap(ready_, at_barrier_);
    ready_count_ = std::exchange(barrier_count_, 0);
    tally = std::exchange(votes, 0);
    return ready_[next_ready_++];
  }
  if (index[0] + 1 == row_end_) {
    return worker;
  }
  ++index[0];
  end_x = row_end_;
  started_ = warp_releases_ = 0;
  return new_fiber;
}

// False, with a fault, if no lane can ever go on.
bool BlockRunner::release_warp(unsigned number) noexcept {
  Warp& warp = warps_[number];
  const unsigned first = number << warp_shift_;
  for (Lanes rest = warp.exchanging; rest != 0;) {
    const Lanes mask = keys_[first + lowest_bit(rest)];
    const Lanes group = lanes_with_key(first, rest, mask);
    rest &= ~group;
    if ((mask & warp.live & ~group) == 0) {
      warp.exchanging &= ~group;
      release_lanes(first, group, group & mask);
    }
  }
  if (ready_count_ == 0 && warp.yielding != 0) {
    waiting_warps_ &= ~(1U << number);  // Until those lanes go on.
    return true;
  }
  if (ready_count_ == 0 && warp.converging != 0) {
    // Only the earliest site, so that lanes in a branch catch up with those that are past it.
    std::uint64_t site = UINT64_MAX;
    for (Lanes rest = warp.converging; rest != 0; rest &= rest - 1) {
      site = std::min(site, keys_[first + lowest_bit(rest)]);
    }
    const Lanes group = lanes_with_key(first, warp.converging, site);
    warp.converging &= ~group;
    release_lanes(first, group, group);
  }
  if (ready_count_ == 0) {
    const unsigned thread = first + lowest_bit(warp.exchanging);
    const Lanes arrived = lanes_with_key(first, warp.exchanging, keys_[thread]);
    fault_ = {.kind = BlockFault::Kind::deadlock,
              .thread = thread,
              .awaited_lanes = keys_[thread] & warp.live & ~arrived};
    return false;
  }
  if ((warp.exchanging | warp.converging) == 0) {
    waiting_warps_ &= ~(1U << number);
  }
  // A loop of warp operations may be a spin for another warp.
  constexpr unsigned releases_in_turn = 1024;
  if (++warp_releases_ % releases_in_turn == 0) {
    while (ready_count_ != 0) {
      set_aside(ready_[--ready_count_]);
    }
  }
  return true;
}

void BlockRunner::set_aside(unsigned thread) noexcept {
  const unsigned number = thread >> warp_shift_;
  warps_[number].yielding |= lane_of(thread);
  yielding_warps_ |= 1U << number;
}

void BlockRunner::resume_yielded() noexcept {
  for (; yielding_warps_ != 0; yielding_warps_ &= yielding_warps_ - 1) {
    const unsigned number = lowest_bit(yielding_warps_);
    Warp& warp = warps_[number];
    for (; warp.yielding != 0; warp.yielding &= warp.yielding - 1) {
      ready_[ready_count_++] =
          static_cast<std::uint16_t>((number << warp_shift_) + lowest_bit(warp.yielding));
    }
    if ((warp.exchanging | warp.converging) != 0) {
      waiting_warps_ |= 1U << number;
    }
  }
}

void BlockRunner::release_lanes(unsigned first_thread, Lanes released, Lanes taking_part) noexcept {
  for (; released != 0; released &= released - 1) {
    const unsigned thread = first_thread + lowest_bit(released);
    exchanged_[thread] = offered_[thread];
    taking_part_[thread] = taking_part;
    ready_[ready_count_++] = static_cast<std::uint16_t>(thread);
  }
}

BlockRunner::Lanes BlockRunner::lanes_with_key(unsigned first_thread, Lanes among,
                                               std::uint64_t key) const noexcept {
  Lanes found = among;
  for (; among != 0; among &= among - 1) {
    if (const unsigned lane = lowest_bit(among); keys_[first_thread + lane] != key) {
      found &= ~(Lanes{1} << lane);
    }
  }
  return found;
}

}  // namespace plugpu::cpu
