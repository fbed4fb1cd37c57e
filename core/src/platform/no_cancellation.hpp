#pragma once

#include <pthread.h>

namespace plugpu::core {

// Puts off pthread_cancel for a scope. Cancellation unwinds from any system call, which would end
// the process inside a noexcept function, and would leave a child process or a driver half started.
class NoCancellation {
 public:
  NoCancellation() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  ~NoCancellation() { pthread_setcancelstate(previous_, nullptr); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;

 private:
  int previous_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace plugpu::core
