// Runs each case of a suite in a process of its own, and reports in TAP.
//
//   SUITE              every case
//   SUITE TEXT         the cases whose names contain TEXT
//   SUITE --here NAME  one case in this process, for a debugger

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "support/catch_session.hpp"
#include "support/test.hpp"

namespace plugpu::test {
namespace {

constexpr int skipped_exit_code = 77;
constexpr auto case_deadline = std::chrono::seconds(180);
constexpr std::string_view skip_mark = "skipped: ";

std::string make_folder() {
  std::string path = std::filesystem::temp_directory_path() / "plugpu-test-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + path);
  }
  return path;
}

// The case gets a process group, so that nothing that it starts outlives it.
pid_t spawn_case(const std::string& name, const std::string& folder) {
  std::vector<std::string> variables{"TEST_SCRATCH=" + folder + "/scratch",
                                     "XDG_CACHE_HOME=" + folder + "/cache"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text(*variable);
    if (!text.starts_with("PLUGPU_") && !text.starts_with("TEST_SCRATCH=") &&
        !text.starts_with("XDG_CACHE_HOME=")) {
      variables.emplace_back(text);
    }
  }
  std::vector<std::string> arguments{std::filesystem::read_symlink("/proc/self/exe"), "--here",
                                     name};
  const auto pointers = [](std::vector<std::string>& texts) {
    std::vector<char*> list;
    list.reserve(texts.size() + 1);
    for (std::string& text : texts) {
      list.push_back(text.data());
    }
    list.push_back(nullptr);
    return list;
  };
  std::filesystem::create_directory(folder + "/scratch");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder + "/output").c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front().c_str(), &actions, &attributes,
                                pointers(arguments).data(), pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start a case");
  }
  return child;
}

int wait_for_case(pid_t child) {
  const auto deadline = std::chrono::steady_clock::now() + case_deadline;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      kill(child, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  kill(-child, SIGKILL);
  return status;
}

bool report_case(std::size_t number, const std::string& name) {
  const std::string folder = make_folder();
  const int status = wait_for_case(spawn_case(name, folder));
  std::string notes;
  std::string skip_reason;
  std::ifstream output(folder + "/output");
  for (std::string line; std::getline(output, line);) {
    notes += "# " + line + '\n';
    if (line.starts_with(skip_mark)) {
      skip_reason = line.substr(skip_mark.size());
    }
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);

  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  if (code == 0) {
    std::printf("ok %zu %s\n", number, name.c_str());
  } else if (code == skipped_exit_code) {
    std::printf("ok %zu %s # SKIP %s\n", number, name.c_str(), skip_reason.c_str());
  } else {
    std::printf("not ok %zu %s\n%s", number, name.c_str(), notes.c_str());
    if (WIFSIGNALED(status)) {
      std::printf("# ended by signal %d (9 is the deadline)\n", WTERMSIG(status));
    }
  }
  std::fflush(stdout);
  return code == 0 || code == skipped_exit_code;
}

int run_suite(const std::string& filter) {
  std::size_t count = 0;
  bool passed = true;
  for (const std::string& name : case_names()) {
    if (contains(name, filter)) {
      passed = report_case(++count, name) && passed;
    }
  }
  std::printf("1..%zu\n", count);
  return passed && count > 0 ? 0 : 1;
}

}  // namespace

void skip(const std::string& reason) {
  std::printf("\n%s%s\n", skip_mark.data(), reason.c_str());
  std::fflush(nullptr);
  std::_Exit(failed_so_far() ? 1 : skipped_exit_code);
}

std::string built(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') {
    skip(std::string(variable) + " is not set: this build leaves it out");
  }
  return value;
}

void set_env(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

const std::string& scratch_folder() {
  static const std::string folder = [] {
    const char* given = std::getenv("TEST_SCRATCH");
    return given != nullptr ? std::string(given) : make_folder();
  }();
  return folder;
}

}  // namespace plugpu::test

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 2 && arguments.front() == "--here") {
    return plugpu::test::run_case(arguments.back());
  }
  return plugpu::test::run_suite(arguments.empty() ? "" : arguments.front());
} catch (const std::exception& error) {
  std::printf("Bail out! %s\n", error.what());
  return 1;
}
