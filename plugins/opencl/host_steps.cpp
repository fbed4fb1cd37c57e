#include "host_steps.hpp"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <system_error>
#include <thread>

namespace plugpu::opencl {
namespace {

// A thread that starts meanwhile leaves the program's signals to the program's threads.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept {
    sigset_t blocked;
    sigfillset(&blocked);
    // A fault whose signal is blocked kills the process without running the program's handler.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
      sigdelset(&blocked, fault);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

}  // namespace

Latch::Latch(Device& device)
    : event_(EventRef::make("clCreateUserEvent", cl.CreateUserEvent, device.context())) {}

Latch::~Latch() {
  if (event_) {
    cl.SetUserEventStatus(event_.get(), CL_COMPLETE);
  }
}

void HostSteps::push(Step step) {
  const std::lock_guard lock(mutex_);
  if (!has_thread_) {
    start_thread();
    has_thread_ = true;
  }
  steps_.push_back(std::move(step));
  changed_.notify_one();
}

void HostSteps::dismiss() {
  const std::lock_guard lock(mutex_);
  is_dismissed_ = true;
  changed_.notify_one();
}

void HostSteps::start_thread() {
  const SignalsBlocked blocked;
  try {
    std::thread([self = shared_from_this()] { self->serve(); }).detach();
  } catch (const std::system_error& error) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY,
                     std::string("cannot start a thread for host functions: ") + error.what());
  }
}

void HostSteps::serve() noexcept {
  pthread_setname_np(pthread_self(), "plugpu-opencl");
  while (const std::optional<Step> step = next_step()) {
    const plugpu_status earlier_work =
        sdk::guarded(nullptr, [&] { device_.wait(step->before.get()); });
    is_working_ = true;
    step->work(earlier_work);
    is_working_ = false;
  }
}

// None tells the thread to end.
std::optional<HostSteps::Step> HostSteps::next_step() {
  constexpr std::chrono::seconds longest_idle(1);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest_idle, [this] { return is_dismissed_ || !steps_.empty(); });
  if (steps_.empty()) {
    has_thread_ = false;
    return std::nullopt;
  }
  std::optional<Step> step(std::move(steps_.front()));
  steps_.pop_front();
  return step;
}

}  // namespace plugpu::opencl
