#include "check/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "check/signal_watch.hpp"

namespace plugpu::command {
namespace {

using conformance::Outcome;
using conformance::Verdict;

constexpr std::size_t kept_text_size = 16384;

// A process that is stuck inside a driver may not die even of SIGKILL.
constexpr auto time_to_die = std::chrono::seconds(5);

[[noreturn]] void fail_to_start(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start a process for a case");
}

}  // namespace

// In memory that both processes share. An exit code would not do: a plugin may call exit(0).
struct Child::Answer {
  std::optional<Verdict> verdict;
  std::size_t reason_size = 0;
  std::array<char, kept_text_size> reason{};
};

void Child::Unmap::operator()(Answer* answer) const {
  munmap(answer, sizeof(Answer));
}

Child::Child(const std::function<Outcome()>& task, std::chrono::duration<double> deadline)
    : deadline_(deadline) {
  void* shared =
      mmap(nullptr, sizeof(Answer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) {
    fail_to_start(errno);
  }
  answer_.reset(new (shared) Answer);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail_to_start(errno);
  }
  const auto [read_end, write_end] = ends;
  process_ = fork();
  if (process_ == 0) {
    close(read_end);
    work(task, write_end);
  }
  const int fork_error = errno;
  close(write_end);
  if (process_ < 0) {
    close(read_end);
    fail_to_start(fork_error);
  }
  setpgid(process_, process_);  // Both sides do, since either may run first.
  output_pipe_ = read_end;
  fcntl(output_pipe_, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  if (process_ > 0) {
    kill_and_reap();
  }
  if (output_pipe_ >= 0) {
    close(output_pipe_);
  }
}

void Child::work(const std::function<Outcome()>& task, int output) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  SignalWatch::end_in_child();
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close(output);

  // Unwinding from here would go on to run the parent's code.
  const Outcome outcome = conformance::outcome_of(task);
  answer_->reason_size = outcome.reason.copy(answer_->reason.data(), answer_->reason.size());
  answer_->verdict = outcome.verdict;
  // Not _exit: a plugin that crashes or hangs at exit is faulty, and leak checkers run then.
  std::exit(EXIT_SUCCESS);
}

void Child::read_output() {
  if (output_pipe_ < 0) {
    return;
  }
  // One read at a time, so that a child that never stops writing still meets its deadline.
  std::array<char, kept_text_size> chunk{};
  const ssize_t size = read(output_pipe_, chunk.data(), chunk.size());
  if (size > 0) {
    output_.append(chunk.data(), std::min<std::size_t>(size, kept_text_size - output_.size()));
  } else if (size == 0) {
    close(std::exchange(output_pipe_, -1));
  }
}

// Leaves the process unreaped, so that its number still names its group and no other.
bool Child::has_ended() const {
  siginfo_t state{};
  return waitid(P_PID, process_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

int Child::kill_and_reap() {
  kill(-process_, SIGKILL);
  kill(process_, SIGKILL);
  const auto give_up = std::chrono::steady_clock::now() + time_to_die;
  int status = 0;
  while (waitpid(process_, &status, WNOHANG) == 0 && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  process_ = -1;
  return status;
}

Outcome Child::outcome_after(int wait_status) const {
  const std::string reason(answer_->reason.data(), std::min(answer_->reason_size, kept_text_size));
  if (answer_->verdict && (wait_status == 0 || answer_->verdict == Verdict::failed)) {
    return {*answer_->verdict, reason};
  }
  const std::string ending = WIFSIGNALED(wait_status)
                                 ? fmt::format("was ended by signal {} ({})", WTERMSIG(wait_status),
                                               strsignal(WTERMSIG(wait_status)))
                                 : fmt::format("exited with code {}", WEXITSTATUS(wait_status));
  return {Verdict::failed, fmt::format("the process {} {} its work was done", ending,
                                       answer_->verdict ? "after" : "before")};
}

std::optional<IsolatedRun> Child::collect() {
  const bool ended = has_ended();
  const std::chrono::duration<double> age = std::chrono::steady_clock::now() - started_;
  read_output();
  if (!ended && age < deadline_) {
    return std::nullopt;
  }
  Outcome outcome = outcome_after(kill_and_reap());
  if (!ended && answer_->verdict != Verdict::failed) {
    outcome = {Verdict::failed,
               fmt::format("the process was still {} after {:g} s, and was killed (see --timeout)",
                           answer_->verdict ? "exiting" : "running", deadline_.count())};
  }
  return IsolatedRun{.outcome = outcome, .output = output_, .seconds = age.count()};
}

}  // namespace plugpu::command
