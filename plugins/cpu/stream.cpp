#include "stream.hpp"

#include <pthread.h>
#include <plugpu/sdk/error.hpp>

#include <algorithm>
#include <chrono>
#include <memory>
#include <system_error>

#include "thread.hpp"

namespace plugpu::cpu {

std::uint64_t Stream::enqueue(Task task) {
  std::list<Task> node;
  node.push_back(std::move(task));
  std::unique_lock lock(shared_.mutex);
  if (!is_open()) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "the stream was destroyed");
  }
  if (!shared_.has_thread) {
    start_serving();
  }
  shared_.tasks.splice(shared_.tasks.end(), node);
  const std::uint64_t ticket = submitted_.fetch_add(1, std::memory_order_release) + 1;
  lock.unlock();
  shared_.has_work.notify_one();
  return ticket;
}

void Stream::open() noexcept {
  open_.store(true, std::memory_order_release);
}

void Stream::retire(void (*on_drained)(Stream&)) noexcept {
  std::unique_lock lock(shared_.mutex);
  if (!open_.exchange(false)) {
    return;
  }
  if (shared_.has_thread) {
    shared_.on_drained = on_drained;
    shared_.has_work.notify_one();
  } else {
    lock.unlock();
    on_drained(*this);
  }
}

void Stream::forget_tasks() noexcept {
  std::construct_at(&shared_);
  completed_.store(submitted_.load());
  ++forks_;
}

void Stream::sleep_until(std::uint64_t ticket) {
  std::unique_lock lock(shared_.mutex);
  while (!has_passed(ticket)) {
    shared_.wanted = std::min(shared_.wanted, ticket);
    shared_.progressed.wait(lock);
  }
}

void Stream::start_serving() {
  const auto body = [](void* stream) -> void* {
    pthread_setname_np(pthread_self(), "plugpu-stream");
    static_cast<Stream*>(stream)->serve();
    return nullptr;
  };
  if (const int failure = start_thread(body, this); failure != 0) {
    throw sdk::Error(
        PLUGPU_OUT_OF_MEMORY,
        "cannot start the stream's thread: " + std::generic_category().message(failure) +
            ". Keep fewer streams busy, or raise the limit on threads",
        failure);
  }
  shared_.has_thread = true;
}

void Stream::serve() noexcept {
  // So that thousands of streams that were used once do not keep a thread each.
  constexpr std::chrono::seconds patience(2);
  const auto has_news = [this] { return !shared_.tasks.empty() || !is_open(); };
  const std::uint32_t forks = forks_;
  std::unique_lock lock(shared_.mutex);
  while (shared_.has_work.wait_for(lock, patience, has_news) && !shared_.tasks.empty()) {
    Task task = std::move(shared_.tasks.front());
    shared_.tasks.pop_front();
    lock.unlock();
    // A caller that found the stream idle may still be at work. No other can begin.
    shared_.turn.lock();
    shared_.turn.unlock();
    std::exchange(task, nullptr)();
    if (forks_ != forks) {
      return;  // The task forked, and this is the child.
    }
    lock.lock();
    if (completed_.fetch_add(1, std::memory_order_release) + 1 >= shared_.wanted) {
      shared_.wanted = UINT64_MAX;
      shared_.progressed.notify_all();
    }
  }
  shared_.has_thread = false;
  const auto on_drained = std::exchange(shared_.on_drained, nullptr);
  lock.unlock();
  if (on_drained != nullptr) {
    on_drained(*this);
  }
}

}  // namespace plugpu::cpu
