// plugpu-probe tries one plugin for the core: see loader/probe_protocol.hpp.
//
// The plugin runs in a worker. This process supervises it and runs nothing foreign, so it is always
// there to say how the worker ended, and to end whatever the plugin started.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "trial.hpp"

namespace plugpu::core {
namespace {

sigset_t signal_set(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) {
    sigaddset(&set, number);
  }
  return set;
}

// Those that the host did not mark close-on-exec. A plugin that hangs must not keep them open.
void close_inherited_descriptors() {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, probe_descriptor + 1, ~0U, 0) == 0) {
    return;
  }
#endif
  constexpr int usual_limit = 1024;
  for (int number = probe_descriptor + 1; number < usual_limit; ++number) {
    close(number);
  }
}

[[noreturn]] void work(ProbeTask task, const char* backend, const char* path) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_dump{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  // A sanitizer would turn these into a report and a plain exit status.
  for (const int fatal : {SIGSEGV, SIGILL, SIGFPE, SIGABRT}) {
    std::signal(fatal, SIG_DFL);
  }
  const sigset_t none = signal_set({});
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  try_plugin(task, backend, path);
  _exit(EXIT_SUCCESS);
}

// Until the worker ends, or SIGTERM says that the core's deadline has passed or the host has died.
// The worker is left unreaped, which keeps its group's number from being given to another.
void await_worker(pid_t worker) {
  const sigset_t awaited = signal_set({SIGCHLD, SIGTERM});
  siginfo_t ended{};
  while (waitid(P_PID, worker, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
         sigwaitinfo(&awaited, nullptr) != SIGTERM) {
  }
}

// Gives the worker's wait status. Processes that left its group come to us as orphans. One that is
// stuck inside a driver cannot be killed, so this gives up in the end.
int end_all_children(pid_t worker) {
  constexpr timespec moment{0, 10'000'000};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  const sigset_t child_ended = signal_set({SIGCHLD});
  kill(-worker, SIGKILL);
  int worker_status = SIGKILL;
  int status = 0;
  for (pid_t reaped = 0; (reaped = waitpid(-1, &status, WNOHANG)) >= 0 &&
                         std::chrono::steady_clock::now() < deadline;) {
    if (reaped == worker) {
      worker_status = status;
    } else if (reaped == 0) {
      const std::string children =
          read_text_file("/proc/self/task/" + std::to_string(getpid()) + "/children");
      for (const std::string_view child : split_list(children, ' ')) {
        if (const auto number = parse_unsigned(trimmed(child))) {
          kill(static_cast<pid_t>(*number), SIGKILL);
        }
      }
      sigtimedwait(&child_ended, nullptr, &moment);
    }
  }
  return worker_status;
}

int supervise(std::span<char*> arguments) {
  enum : std::size_t { task_argument = 1, backend_argument, path_argument, argument_count };
  const auto* task = arguments.size() != argument_count
                         ? probe_task_names.end()
                         : std::find(probe_task_names.begin(), probe_task_names.end(),
                                     std::string_view(arguments[task_argument]));
  struct stat channel {};
  if (task == probe_task_names.end() || fstat(probe_descriptor, &channel) != 0 ||
      !S_ISSOCK(channel.st_mode)) {
    std::fputs("plugpu-probe is for libplugpu to run. To try plugins, run `plugpu doctor`.\n",
               stderr);
    return 2;
  }
  close_inherited_descriptors();
  std::signal(SIGCHLD, SIG_DFL);  // An ignored signal is inherited.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);

  const pid_t worker = fork();
  if (worker < 0) {
    std::perror("fork");
    return EXIT_FAILURE;
  }
  if (worker == 0) {
    work(static_cast<ProbeTask>(task - probe_task_names.begin()), arguments[backend_argument],
         arguments[path_argument]);
  }
  setpgid(worker, worker);
  await_worker(worker);
  send_packet({.event = ProbeEvent::ended, .code = end_all_children(worker)});
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace plugpu::core

// The host is waiting, and a sanitizer's checks at exit take long.
int main(int argc, char** argv) {
  _exit(plugpu::core::supervise({argv, static_cast<std::size_t>(argc)}));
}
