#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include "support/test.hpp"

namespace plugpu::test {

// The exit code of `body` in a forked child, or the negated number of the signal that ended it.
template <typename Body>
int exit_code_of(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body());
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace plugpu::test
