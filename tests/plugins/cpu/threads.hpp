#pragma once

// Counting and limiting the threads of the test's process.

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>

#include "plugins/driven_plugin.hpp"

namespace plugpu::test {

inline int thread_count() {
  return static_cast<int>(
      std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
}

// A sanitizer may start a thread of its own along with the first one.
inline int settled_thread_count() {
  pid_t first = 0;
  std::thread([&] { first = static_cast<pid_t>(syscall(SYS_gettid)); }).join();
  eventually([&] { return !std::filesystem::exists("/proc/self/task/" + std::to_string(first)); });
  return thread_count();
}

inline void set_default_stack_size(std::size_t size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  REQUIRE(pthread_setattr_default_np(&attributes) == 0);
  pthread_attr_destroy(&attributes);
}

// Unlike RLIMIT_NPROC, this binds root too.
inline void refuse_new_threads() {
  set_default_stack_size(std::size_t{1} << 60);
}

inline void allow_new_threads() {
  set_default_stack_size(std::size_t{8} << 20);
}

}  // namespace plugpu::test
