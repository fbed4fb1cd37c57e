#pragma once

#include <atomic>

namespace plugpu::python {

// The lock of an object that threads share. In the child of a fork it is free, since the thread
// that held it is not there. Take it only without the interpreter's lock.
class ObjectLock {
 public:
  // For pthread_atfork.
  static void free_all_in_child() { ++generation; }

  void lock() {
    const int ours = generation;
    while (held_in_.exchange(ours) == ours) {
      held_in_.wait(ours);
    }
  }

  void unlock() {
    held_in_ = 0;
    held_in_.notify_all();
  }

 private:
  static constinit inline int generation = 1;
  std::atomic<int> held_in_{0};
};

}  // namespace plugpu::python
