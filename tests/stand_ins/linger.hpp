#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace plugpu::test {

// For a library that is slow, and makes a static object meanwhile. It first makes the file that
// STANDIN_LINGER_MARK names. If exit destroys the object too soon, the exit code becomes 1.
inline void linger_in_library() {
  static std::atomic<bool> is_inside{false};
  const char* mark = std::getenv("STANDIN_LINGER_MARK");  // NOLINT(concurrency-mt-unsafe)
  if (mark == nullptr) {
    return;
  }
  is_inside = true;
  static_cast<void>(std::atexit([] {
    if (is_inside) {
      _exit(1);
    }
  }));
  close(creat(mark, S_IRUSR | S_IWUSR));
  usleep(200'000);
  is_inside = false;
}

}  // namespace plugpu::test
