#include "stream.hpp"

#include <pthread.h>
#include <plugpu/sdk/error.hpp>

#include <cfenv>
#include <memory>
#include <utility>

#include "thread_pool.hpp"

namespace plugpu::cpu {

void Stream::wait_for(std::uint64_t ticket) {
  if (has_passed(ticket)) {
    return;
  }
  for (const Backoff backoff; backoff.spin();) {
    if (has_passed(ticket)) {
      return;
    }
  }
  Lock lock = lock_spinning(shared_.mutex);
  if (!has_passed(ticket)) {
    // The step points into this stack, so a cancellation has to wait.
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    Sleeper self;
    pending(ticket).sleepers.push_back(self);
    self.wakeup.wait(lock, [&] { return has_passed(ticket); });
    pthread_setcancelstate(cancel_state, nullptr);
  }
}

std::uint64_t Stream::enqueue(Step step) {
  Lock lock = lock_spinning(shared_.mutex);
  if (!is_open()) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "the stream was destroyed");
  }
  if (auto* task = std::get_if<Task>(&step); task != nullptr && recording_ != nullptr) {
    recording_->add(std::move(*task));
    return last_ticket();
  }
  refuse_capture();
  std::deque<Pending>& steps = shared_.steps ? *shared_.steps : shared_.steps.emplace();
  steps.push_back({std::move(step)});
  if (steps.size() == 1) {
    try {
      start_job(*this);
    } catch (...) {
      steps.pop_back();
      throw;
    }
  }
  const std::uint64_t ticket = ++submitted_;
  lock.unlock();
  on_enqueued();
  return ticket;
}

void Stream::enter_capture(std::shared_ptr<Recording> recording) {
  const Lock lock = lock_spinning(shared_.mutex);
  if (recording_ == recording) {
    return;
  }
  refuse_capture();
  if (!recording->add(*this)) {
    throw sdk::Error(PLUGPU_INVALID_STATE, "the event's capture has ended");
  }
  recording_ = std::move(recording);
  is_captured_ = true;
}

void Stream::leave_capture() noexcept {
  const Lock lock = lock_spinning(shared_.mutex);
  recording_.reset();
  is_captured_ = false;
}

std::shared_ptr<Recording> Stream::recording() {
  const Lock lock = lock_spinning(shared_.mutex);
  return recording_;
}

void Stream::refuse_capture() const {
  if (is_captured()) {
    throw sdk::Error(PLUGPU_INVALID_STATE, "the stream is being captured");
  }
}

void Stream::open() noexcept {
  open_.store(true, std::memory_order_release);
}

void Stream::close() noexcept {
  Lock lock = lock_spinning(shared_.mutex);
  if (open_.exchange(false) && is_idle()) {
    lock.unlock();
    on_drained();
  }
}

void Stream::forget_steps() noexcept {
  std::construct_at(&shared_);
  completed_.store(submitted_.load());
  ++forks_;
  if (recording_ == nullptr || !recording_->began_on_this_thread()) {
    std::construct_at(&recording_);  // Not destroyed, since it may be half changed.
    is_captured_ = false;
  }
}

Job::Outcome Stream::run() noexcept {
  const std::uint32_t forks = forks_;
  Lock lock = lock_spinning(shared_.mutex);
  while (!is_idle()) {
    // A deque's elements stay in place as it grows.
    Step& step = pending(completed_ + 1).step;
    lock.unlock();
    if (const auto* position = std::get_if<Position>(&step)) {
      if (position->stream->resume_after(position->ticket, *this)) {
        return Outcome::stopped;
      }
    } else if (const auto* target = std::get_if<CounterTarget>(&step)) {
      if (!target->is_reached()) {
        awaited = *target;
        return Outcome::needs_counter;
      }
    }
    // A caller that found the stream idle may still be at work. No other can begin.
    shared_.turn.lock();
    shared_.turn.unlock();
    if (auto* task = std::get_if<Task>(&step)) {
      // The thread has the flags of whoever started it, or of an earlier host function.
      std::fesetenv(FE_DFL_ENV);
      running_ = this;
      std::exchange(*task, nullptr)();
      if (forks_ != forks) {
        return Outcome::in_fork_child;
      }
    }
    lock = lock_spinning(shared_.mutex);
    finish_step();
  }
  if (!is_open()) {
    lock.unlock();
    on_drained();
  }
  return Outcome::stopped;
}

// False if that step is done already.
bool Stream::resume_after(std::uint64_t ticket, Job& waiter) noexcept {
  const Lock lock = lock_spinning(shared_.mutex);
  if (has_passed(ticket)) {
    return false;
  }
  pending(ticket).waiting_streams.push_back(waiter);
  return true;
}

Stream::Pending& Stream::pending(std::uint64_t ticket) noexcept {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): enqueue() made it.
  return (*shared_.steps)[ticket - completed_ - 1];
}

void Stream::finish_step() noexcept {
  Pending& done = pending(completed_ + 1);
  completed_.fetch_add(1, std::memory_order_release);
  while (!done.sleepers.empty()) {
    done.sleepers.pop_front().wakeup.notify_one();
  }
  while (!done.waiting_streams.empty()) {
    resume_job(done.waiting_streams.pop_front());
  }
  shared_.steps->pop_front();  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace plugpu::cpu
