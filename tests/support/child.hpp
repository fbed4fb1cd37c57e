#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <thread>

#include "support/eventually.hpp"
#include "support/test.hpp"

namespace plugpu::test {

inline pid_t fork_with_deadline() {
  // A sanitizer flushes at _exit, and would print the parent's output again.
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(patience.count());
  }
  return child;
}

// The exit code of `body` in a forked child, or the negated number of the signal that ended it.
template <typename Body>
int exit_code_of(Body body) {
  const pid_t child = fork_with_deadline();
  if (child == 0) {
    _exit(body());
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

// The exit code of a forked child whose main thread exits with 0 once `body`, on a detached thread,
// has come to linger_in_library().
inline int exit_code_while_lingering(void (*body)()) {
  const std::string mark = scratch_folder() + "/lingering";
  std::remove(mark.c_str());
  return exit_code_of([&]() -> int {
    set_env("STANDIN_LINGER_MARK", mark);
    std::thread(body).detach();
    const bool is_reached = eventually([&] { return access(mark.c_str(), F_OK) == 0; });
    std::exit(is_reached ? 0 : 2);  // NOLINT(concurrency-mt-unsafe)
  });
}

// Runs `body` in a forked child, and gives what it returns, or else how the child ended.
std::string in_child(auto body) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const auto [from_child, to_parent] = ends;
  const pid_t child = fork_with_deadline();
  if (child == 0) {
    std::string answer;
    try {
      answer = body();
    } catch (const std::exception& error) {
      answer = std::string("the child threw: ") + error.what();
    }
    _exit(write(to_parent, answer.data(), answer.size()) < 0 ? 1 : 0);
  }
  close(to_parent);
  std::string answer(PIPE_BUF, '\0');
  answer.resize(std::max<ssize_t>(read(from_child, answer.data(), answer.size()), 0));
  close(from_child);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0 ? answer : "the child ended with wait status " + std::to_string(status);
}

}  // namespace plugpu::test
