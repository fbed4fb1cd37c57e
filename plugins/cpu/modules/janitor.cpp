#include "modules/janitor.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace plugpu::cpu {
namespace {

// A line dismisses it. The end of its input means that the program is gone. A dying compiler may
// add a file while the folder is being removed, hence the second try.
constexpr const char* janitor_script = R"(trap '' INT TERM PIPE
read -r line && exit
kill -s TERM 0
command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }
kill -s KILL 0)";

// 0 if it fails.
pid_t spawn_janitor(const std::string& folder, int line) noexcept {
  const std::array<const char*, 6> arguments{
      "sh", "-c", janitor_script, "plugpu-janitor", folder.c_str(), nullptr};
  const std::array<char*, 1> no_variables{};
  sigset_t all_signals;
  sigfillset(&all_signals);
  sigdelset(&all_signals, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t process = 0;
  const bool has_started =
      posix_spawn_file_actions_adddup2(&actions, line, STDIN_FILENO) == 0 &&
      posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO) == 0 &&
      posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO) == 0 &&
      posix_spawn(&process, "/bin/sh", &actions, &attributes,
                  const_cast<char* const*>(arguments.data()), no_variables.data()) == 0;
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return has_started ? process : 0;
}

}  // namespace

Janitor::Janitor(const std::string& folder) noexcept {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    line_ = core::Descriptor(ends.front());
    const core::Descriptor other_end(ends.back());
    process_ = spawn_janitor(folder, other_end.get());
  }
}

Janitor::~Janitor() {
  if (process_ == 0) {
    return;
  }
  send(line_.get(), "\n", 1, MSG_NOSIGNAL);
  shutdown(line_.get(), SHUT_WR);  // If that failed. Closing would not do after a fork.
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace plugpu::cpu
