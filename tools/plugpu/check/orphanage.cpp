#include "check/orphanage.hpp"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <csignal>
#include <string_view>
#include <thread>

namespace plugpu::command {
namespace {

constexpr auto time_for_orphans = std::chrono::seconds(5);

// /proc only offers candidates. The kernel says which are ours, as waitid refuses all others.
std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  DIR* processes = opendir("/proc");
  if (processes == nullptr) {
    return children;
  }
  while (const dirent* entry = readdir(processes)) {
    const std::string_view name = entry->d_name;
    pid_t process = 0;
    std::from_chars(name.data(), name.data() + name.size(), process);
    siginfo_t state{};
    if (process > 0 && waitid(P_PID, process, &state, WEXITED | WNOHANG | WNOWAIT) == 0) {
      children.push_back(process);
    }
  }
  closedir(processes);
  return children;
}

}  // namespace

Orphanage::Orphanage() : strangers_(own_children()) {
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, no child's status could be read.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Orphanage::~Orphanage() {
  const auto give_up = std::chrono::steady_clock::now() + time_for_orphans;
  // Killing one orphan hands us its children, hence the rounds.
  while (std::chrono::steady_clock::now() < give_up) {
    std::vector<pid_t> orphans = own_children();
    std::erase_if(orphans, [&](pid_t child) {
      return std::find(strangers_.begin(), strangers_.end(), child) != strangers_.end();
    });
    if (orphans.empty()) {
      break;
    }
    for (const pid_t orphan : orphans) {
      kill(orphan, SIGKILL);
      waitpid(orphan, nullptr, WNOHANG);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace plugpu::command
