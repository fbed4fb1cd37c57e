#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace plugpu::cpu {

class Stream;

// Must not throw. May block. One that is captured is called at each replay.
using Task = std::function<void()>;

// The tasks of one capture, from all of its streams. They are kept in the order of their coming,
// which respects every wait. A replay runs them in turn, since each already uses all the cores.
class Recording {
 public:
  struct Contents {
    std::vector<Task> tasks;
    std::vector<Stream*> streams;
  };

  void add(Task task) {
    const std::lock_guard lock(mutex_);
    contents_.tasks.push_back(std::move(task));
  }

  // False once it has ended.
  [[nodiscard]] bool add(Stream& stream) {
    const std::lock_guard lock(mutex_);
    if (!has_ended_) {
      contents_.streams.push_back(&stream);
    }
    return !has_ended_;
  }

  Contents end() noexcept {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    return std::exchange(contents_, {});
  }

  [[nodiscard]] bool began_on_this_thread() const noexcept {
    return thread_ == std::this_thread::get_id();
  }

 private:
  std::thread::id thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  Contents contents_;
  bool has_ended_ = false;
};

}  // namespace plugpu::cpu
