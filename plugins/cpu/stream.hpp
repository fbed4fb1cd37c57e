#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>

#include "job.hpp"
#include "recording.hpp"
#include "thread.hpp"

namespace plugpu::cpu {

// The position in a stream just after the step with that ticket.
struct Position {
  Stream* stream;
  std::uint64_t ticket;
};

// A queue of steps, each a task or a wait. It has a thread of the pool only while it runs a task.
//
// Note [Tickets]
// Steps are numbered from 1, and a position in a stream is the ticket of the last step before it. A
// Stream is never freed, and its tickets keep rising when it is reused. So an event needs only a
// number: it holds no reference and queues nothing, and checking it takes no lock.
class Stream : private Job {
 public:
  using Step = std::variant<Task, Position, CounterTarget>;

  Stream(std::int32_t device, std::uint32_t slot) noexcept : device_(device), slot_(slot) {}

  [[nodiscard]] std::int32_t device() const noexcept { return device_; }
  [[nodiscard]] std::uint32_t slot() const noexcept { return slot_; }

  [[nodiscard]] std::uint64_t last_ticket() const noexcept { return submitted_.load(); }
  [[nodiscard]] bool has_passed(std::uint64_t ticket) const noexcept {
    return completed_.load(std::memory_order_acquire) >= ticket;
  }
  [[nodiscard]] bool is_idle() const noexcept { return has_passed(last_ticket()); }

  // For a task: the stream that runs it, which for a graph's is not the one it was queued on.
  static Stream& running_here() noexcept { return *running_; }

  // Blocks the caller.
  void wait_for(std::uint64_t ticket);

  // Runs `work` on the caller, unless steps are pending or the stream is captured. Callers take
  // turns, so the work of one stream never overlaps.
  template <typename Work>
  [[nodiscard]] bool run_if_idle(const Work& work) {
    if (!is_idle() || is_captured()) {
      return false;
    }
    const std::lock_guard turn(shared_.turn);
    if (!is_idle()) {
      return false;
    }
    running_ = this;
    work();
    return true;
  }

  // Gives the step's ticket. If an idle stream cannot get a thread, throws and queues nothing.
  std::uint64_t enqueue(Step step);

  // Between the first two, enqueue() gives tasks to the recording, and refuses other steps.
  void enter_capture(std::shared_ptr<Recording> recording);
  void leave_capture() noexcept;
  [[nodiscard]] bool is_captured() const noexcept { return is_captured_.load(); }
  [[nodiscard]] std::shared_ptr<Recording> recording();
  void refuse_capture() const;  // For what a replay could not repeat.

  // The stream takes work between these two.
  void open() noexcept;
  void close() noexcept;
  [[nodiscard]] bool is_open() const noexcept { return open_.load(std::memory_order_acquire); }

  // For the child of a fork, which has none of the threads: pending steps count as done, and
  // another thread's capture is over.
  void forget_steps() noexcept;

 protected:
  ~Stream() = default;

  // Called with no lock held: after each step is queued, and once a closed stream is idle. From
  // then on it may be opened again.
  virtual void on_enqueued() noexcept = 0;
  virtual void on_drained() noexcept = 0;

 private:
  // A thread in wait_for().
  struct Sleeper : Linked<Sleeper> {
    std::condition_variable wakeup;
  };

  // Each keeps its own waiters, so that finishing it disturbs nobody who waits for a later one.
  struct Pending {
    Step step;
    LinkedList<Job> waiting_streams{};
    LinkedList<Sleeper> sleepers{};
  };

  // All that a thread can leave half changed, and that the child of a fork therefore replaces.
  struct Shared {
    std::mutex turn;
    std::mutex mutex;  // Guards the rest.
    // Made on first use, since even an empty one allocates.
    std::optional<std::deque<Pending>> steps;
  };

  Outcome run() noexcept override;
  [[nodiscard]] bool resume_after(std::uint64_t ticket, Job& waiter) noexcept;

  // The caller of these holds the mutex.
  Pending& pending(std::uint64_t ticket) noexcept;
  void finish_step() noexcept;

  // It aligns all of the plugin's thread-locals. LeakSanitizer crashes if they start 16 bytes into
  // a page, where it takes the bytes before them for a header.
  alignas(64) static inline constinit thread_local Stream* running_ = nullptr;

  std::atomic<std::uint64_t> submitted_{0};
  std::atomic<std::uint64_t> completed_{0};
  std::atomic<bool> open_{false};
  std::atomic<bool> is_captured_{false};
  std::int32_t device_;
  std::uint32_t slot_;
  std::uint32_t forks_ = 0;
  Shared shared_;
  std::shared_ptr<Recording> recording_;  // The mutex guards it.
};

}  // namespace plugpu::cpu
