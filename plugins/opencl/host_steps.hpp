// Runs a stream's host functions.
//
// Note [Host functions]
// OpenCL has none: its callbacks must not block, and hold up no later command. So a step is the
// event before it, a thread of ours that waits for that event, and a user event behind which the
// queue waits. Each stream has its own thread, so that a step that blocks holds up no other stream.
#pragma once

#include <plugpu/abi/status.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "device.hpp"

namespace plugpu::opencl {

// Gets PLUGPU_OK, or the reason why earlier work failed. It does not throw.
using HostWork = std::function<void(plugpu_status)>;

// A user event that completes when this ends, so that no failure leaves a queue stuck.
class Latch {
 public:
  explicit Latch(Device& device);
  Latch(Latch&&) noexcept = default;
  Latch& operator=(Latch&&) = delete;
  ~Latch();

  [[nodiscard]] cl_event event() const noexcept { return event_.get(); }

 private:
  EventRef event_;
};

class HostSteps : public std::enable_shared_from_this<HostSteps> {
 public:
  struct Step {
    EventRef before;  // Null if the stream had no work.
    HostWork work;
    Latch latch;
  };

  explicit HostSteps(Device& device) : device_(device) {}

  // If this throws, the step's work is not done.
  void push(Step step);

  [[nodiscard]] bool is_working() const noexcept { return is_working_; }

  // Lets the thread end as soon as it has no step left.
  void dismiss();

 private:
  void start_thread();
  void serve() noexcept;
  std::optional<Step> next_step();

  Device& device_;
  std::atomic<bool> is_working_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Step> steps_;
  bool has_thread_ = false;
  bool is_dismissed_ = false;
};

}  // namespace plugpu::opencl
