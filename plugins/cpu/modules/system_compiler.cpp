#include "modules/system_compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "settings.hpp"

namespace plugpu::cpu {
namespace {

bool is_program(const std::string& path) noexcept {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

// Empty if there is none.
std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? name : "";
  }
  const char* variable = secure_getenv("PATH");
  for (std::string_view rest = variable != nullptr ? variable : "/usr/bin:/bin"; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
    // Not in whatever folder the program happens to be in.
    if (std::string path = std::string(folder) + '/' + name;
        folder.starts_with('/') && is_program(path)) {
      return path;
    }
  }
  return "";
}

std::vector<std::string> compiler_environment(const WorkFolder& folder) {
  std::vector<std::string> variables{"LC_ALL=C", "TMPDIR=" + folder.path()};
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
    // What is preloaded is meant for the program. ASan would fail the compiler for its leaks.
    if (const std::string_view variable = *next; !variable.starts_with("LD_PRELOAD=") &&
                                                 !variable.starts_with("LC_ALL=") &&
                                                 !variable.starts_with("TMPDIR=")) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// It prints to a file, since the end of a pipe could be kept open by another thread's fork. That
// file, still empty, is its input too, so that it never takes the program's.
pid_t spawn_compiler(std::vector<std::string> arguments, std::vector<std::string> variables,
                     const std::string& printed, pid_t group) {
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(variables);
  sigset_t signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigemptyset(&signals);
  if (group != 0) {
    sigaddset(&signals, SIGINT);  // One may come just before it leaves the program's group.
  }
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);  // If the program ignores it, g++ could not wait for its parts.
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  constexpr short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, group != 0 ? flags | POSIX_SPAWN_SETPGROUP : flags);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, printed.c_str(),
                                               O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  if (error == 0) {
    error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  if (error == 0) {
    error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, printed.c_str(), O_RDONLY, 0);
  }
  pid_t process = 0;
  if (error == 0) {
    error = posix_spawn(&process, argv.front(), &actions, &attributes, argv.data(), envp.data());
  }
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw sdk::Error(
        error == ENOMEM || error == EAGAIN ? PLUGPU_OUT_OF_MEMORY : PLUGPU_UNSUPPORTED,
        "cannot run " + arguments.front() + ": " + std::generic_category().message(error), error);
  }
  return process;
}

}  // namespace

SystemCompiler::SystemCompiler() {
  if (const std::string chosen(trimmed(sdk::setting("cpu_compiler").value_or("")));
      !chosen.empty()) {
    path_ = find_program(chosen);
    if (path_.empty()) {
      throw sdk::Error(PLUGPU_UNSUPPORTED,
                       "PLUGPU_CPU_COMPILER (the setting cpu_compiler) is \"" + chosen +
                           "\", and there is no such program. Install g++ or clang++, and name it");
    }
    return;
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    path_ = find_program(name);
    if (!path_.empty()) {
      return;
    }
  }
  throw sdk::Error(PLUGPU_UNSUPPORTED,
                   "compiling kernels for the CPU needs a C++ compiler, and PATH has no c++, g++ "
                   "or clang++. Install one (`apt install g++`), set PLUGPU_CPU_COMPILER, or load "
                   "a bundle from `plugpu compile --target cpu`");
}

std::string SystemCompiler::identity() const {
  struct stat status {};
  stat(path_.c_str(), &status);
  return std::to_string(status.st_size) + ' ' + std::to_string(status.st_mtime) + ' ' + path_;
}

SystemCompiler::Result SystemCompiler::run(std::vector<std::string> arguments,
                                           const WorkFolder& folder) const {
  arguments.insert(arguments.begin(), {path_, "-o", folder.path_of("output")});
  const pid_t process = spawn_compiler(std::move(arguments), compiler_environment(folder),
                                       folder.path_of("printed"), folder.process_group());
  // If the program reaps the child itself, the status stays 0 and the output alone tells.
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  Result result{.output = folder.take("output"), .messages = folder.take("printed").value_or("")};
  if (status != 0) {
    result.output.reset();
  }
  if (WIFSIGNALED(status)) {
    result.messages += path_ + " was ended by signal " + std::to_string(WTERMSIG(status)) + '\n';
  }
  return result;
}

}  // namespace plugpu::cpu
