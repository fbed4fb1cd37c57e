// A stream: an in-order command queue.
//
// Note [The tail]
// OpenCL cannot say whether a queue is idle, only whether a command is done. So a stream keeps the
// event of its last command. Where it has none, it adds a marker and has to watch that for a
// moment. An event makes a launch on NVIDIA a fifth slower, so commands get theirs only once the
// stream has been queried. And the tail is never sure once the queue is exposed to the program,
// which may add commands that we do not see.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "device.hpp"
#include "host_steps.hpp"

namespace plugpu::opencl {

class Stream {
 public:
  Stream(Device& device, QueueRef queue);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] Device& device() const noexcept { return device_; }
  [[nodiscard]] cl_command_queue queue() const noexcept { return queue_.get(); }

  // Calls one of the clEnqueue functions, with `arguments` between the queue and the wait list.
  template <typename Function, typename... Arguments>
  void enqueue(const char* name, Function function, Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    append(name, [&](cl_event* made) {
      return function(queue(), arguments..., 0, nullptr, was_queried_ ? made : nullptr);
    });
  }

  // The same for a blocking call, which holds up no other thread that uses the stream.
  template <typename Function, typename... Arguments>
  void run(const char* name, Function function, Arguments... arguments) {
    device_.check_not_lost();
    if (const cl_int result = function(queue(), arguments..., 0, nullptr, nullptr);
        result != CL_SUCCESS) {
      device_.wait(marker().get());  // The fault may be that of earlier work.
      check(result, name);
    }
  }

  void enqueue_host_work(HostWork work);

  // `event` is of `owner`, which may be another device.
  void wait_for(Device& owner, const EventRef& event);

  // An event for all the work so far. Null if there has been none.
  EventRef tail();

  // The same, but always a new command, which has the time of this place in the stream. It is a
  // launch of `kernel`, which takes no arguments, or a marker if that is null.
  EventRef timestamp(cl_kernel kernel);

  bool is_done();

  // While there have been more calls of the first than of the second, others may use the queue.
  void expose() noexcept { ++exposures_; }
  void conceal();

  // Nobody uses the queue through this stream any more.
  void close();

  [[nodiscard]] bool is_in_host_work() const noexcept { return steps_->is_working(); }

 private:
  // The caller of these has the lock.
  template <typename Command>
  void append(const char* name, Command command) {
    device_.check_not_lost();
    cl_event made = nullptr;
    if (const cl_int result = command(&made); result != CL_SUCCESS) [[unlikely]] {
      refuse(result, name);
    }
    // A command need not start before a flush, and work on a stream starts by itself.
    cl.Flush(queue());
    tail_ = EventRef(made);
    has_work_past_tail_ = made == nullptr;
  }
  [[noreturn]] void refuse(cl_int result, const char* name);
  [[nodiscard]] bool is_tail_sure() const noexcept {
    return !has_work_past_tail_ && exposures_ <= 0;
  }
  void append_marker();
  void append_barrier(cl_event event);

  EventRef marker();
  bool is_passed_soon(cl_event marker);

  Device& device_;
  QueueRef queue_;
  std::shared_ptr<HostSteps> steps_;
  std::atomic<std::int64_t> exposures_{0};
  std::mutex mutex_;
  EventRef tail_;
  bool has_work_past_tail_ = false;
  bool was_queried_ = false;
  QueueRef timing_queue_;
};

}  // namespace plugpu::opencl
