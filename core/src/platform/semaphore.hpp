#pragma once

#include <semaphore.h>

namespace plugpu::core {

// std::counting_semaphore loses wake-ups in the libstdc++ versions that we support.
class Semaphore {
 public:
  Semaphore() noexcept { sem_init(&semaphore_, 0, 0); }
  ~Semaphore() { sem_destroy(&semaphore_); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void post() noexcept { sem_post(&semaphore_); }

  void wait() {
    while (sem_wait(&semaphore_) != 0) {  // A signal interrupted it.
    }
  }

 private:
  sem_t semaphore_{};
};

}  // namespace plugpu::core
