#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <utility>

namespace plugpu::cpu {

// Must not throw.
using Task = std::function<void()>;

// A queue of tasks, with a thread of its own while it has work.
//
// Note [Tickets]
// Tasks are numbered from 1, and a point in a stream is the ticket of the last task before it. A
// Stream is never freed, and its tickets keep rising when it is reused. So an event needs only a
// number: it holds no reference and queues nothing, and checking it takes no lock.
class Stream {
 public:
  Stream(std::int32_t device, std::uint32_t slot) noexcept : device_(device), slot_(slot) {}

  [[nodiscard]] std::int32_t device() const noexcept { return device_; }
  [[nodiscard]] std::uint32_t slot() const noexcept { return slot_; }

  [[nodiscard]] std::uint64_t last_ticket() const noexcept {
    return submitted_.load(std::memory_order_acquire);
  }
  [[nodiscard]] bool has_passed(std::uint64_t ticket) const noexcept {
    return completed_.load(std::memory_order_acquire) >= ticket;
  }
  [[nodiscard]] bool is_idle() const noexcept { return has_passed(last_ticket()); }

  void wait_for(std::uint64_t ticket) {
    if (!has_passed(ticket)) {
      sleep_until(ticket);
    }
  }

  // Runs `work` on the caller, unless tasks are pending. Callers take turns, so the work of one
  // stream never overlaps.
  template <typename Work>
  [[nodiscard]] bool run_if_idle(const Work& work) {
    const std::lock_guard turn(shared_.turn);
    if (!is_idle()) {
      return false;
    }
    work();
    return true;
  }

  // Gives the task's ticket. If the stream's thread cannot be started, throws and queues nothing.
  std::uint64_t enqueue(Task task);

  // Between the two the stream takes work. After retire(), `on_drained` gets it once its tasks are
  // done and its thread has left it, and may open it again.
  void open() noexcept;
  void retire(void (*on_drained)(Stream&)) noexcept;
  [[nodiscard]] bool is_open() const noexcept { return open_.load(std::memory_order_acquire); }

  // For the child of a fork, which has none of the threads: pending tasks count as done.
  void forget_tasks() noexcept;

 private:
  // All that a thread can leave half changed, and that the child of a fork therefore replaces.
  struct Shared {
    std::mutex turn;
    std::mutex mutex;  // Guards the rest.
    std::condition_variable has_work;
    std::condition_variable progressed;
    std::list<Task> tasks;
    std::uint64_t wanted = UINT64_MAX;  // The earliest ticket that somebody sleeps for.
    bool has_thread = false;
    void (*on_drained)(Stream&) = nullptr;
  };

  void sleep_until(std::uint64_t ticket);
  void start_serving();
  void serve() noexcept;

  std::atomic<std::uint64_t> submitted_{0};
  std::atomic<std::uint64_t> completed_{0};
  std::atomic<bool> open_{false};
  std::int32_t device_;
  std::uint32_t slot_;
  std::uint32_t forks_ = 0;
  Shared shared_;
};

}  // namespace plugpu::cpu
