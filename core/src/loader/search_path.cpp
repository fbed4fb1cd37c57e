#include "loader/search_path.hpp"

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "base/failure.hpp"
#include "base/lock.hpp"
#include "diagnostics/log.hpp"
#include "platform/file_system.hpp"
#include "platform/installation.hpp"
#include "platform/no_cancellation.hpp"
#include "platform/settings.hpp"

namespace plugpu::core {
namespace {

struct SearchState {
  Lock lock;
  std::vector<std::string> host_folders;
  std::shared_ptr<const Scan> scan;
};

std::shared_ptr<const Scan> published_scan() {
  auto& state = immortal<SearchState>();
  const std::lock_guard hold(state.lock);
  return state.scan;
}

// Blanks around an entry are dropped, unless they really end a folder's name.
std::string folder_of_path_entry(std::string_view entry) {
  std::string exact(entry.substr(entry.find_first_not_of(blanks)));
  return file_status(exact) ? exact : std::string(trimmed(entry));
}

std::vector<SearchFolder> folders_to_search() {
  std::vector<SearchFolder> folders;
  const auto add = [&](std::string path, const char* origin) {
    folders.push_back({std::move(path), origin, std::nullopt});
  };
  {
    auto& state = immortal<SearchState>();
    const std::lock_guard hold(state.lock);
    for (const std::string& folder : state.host_folders) {
      add(folder, "host");
    }
  }
  for (const std::string_view entry : split_list(or_empty(setting("plugin_path")), ':')) {
    add(folder_of_path_entry(entry), "plugin_path");
  }
  add(installed_plugin_folder(), "installation");
  return folders;
}

MaybeProblem read_plugin_names(Folder& folder, std::vector<std::string>& names) {
  constexpr const char* own_folder = "Keep plugins in a folder of their own.";
  for (std::size_t seen = 1;; ++seen) {
    const char* name = folder.next_name();
    if (name == nullptr) {
      if (errno != 0) {
        return problem("Check its file system.", "it cannot be read: {}", errno_text(errno));
      }
      return std::nullopt;
    }
    if (seen > most_entries_in_folder) {
      return problem(own_folder, "it holds more than the limit of {} entries",
                     most_entries_in_folder);
    }
    if (parse_plugin_file_name(name)) {
      names.emplace_back(name);
    }
    if (names.size() > most_plugins_in_folder) {
      return problem("Remove the plugins that you do not need.",
                     "it holds more than the limit of {} plugin files", most_plugins_in_folder);
    }
  }
}

MaybeProblem scan_folder(const std::string& path, std::vector<FileIdentity>& searched,
                         std::vector<PluginEntry>& entries) {
  if (path.empty()) {
    return problem("Set PLUGPU_PLUGIN_PATH.", "the library cannot tell where it is installed");
  }
  if (!path.starts_with('/')) {
    return problem("Give an absolute path.",
                   "it is relative, and plugins never come from the working directory");
  }
  Folder folder(path);
  const auto status = folder.status();
  if (!status) {
    return problem("Correct the path, or let this user read the folder.", "it cannot be read: {}",
                   errno_text(errno));
  }
  const FileIdentity identity = status->identity;
  if (std::find(searched.begin(), searched.end(), identity) != searched.end()) {
    return problem("", "it is the same folder as an earlier one");
  }
  searched.push_back(identity);

  std::vector<std::string> names;
  if (auto found = read_plugin_names(folder, names)) {
    return found;
  }
  std::sort(names.begin(), names.end());
  for (const std::string& name : names) {
    entries.push_back({fmt::format("{}{}{}", path, path.ends_with('/') ? "" : "/", name),
                       parse_plugin_file_name(name).value_or(PluginFileName())});
  }
  return std::nullopt;
}

Scan scan_after(const Scan* earlier) {
  const NoCancellation uninterrupted;
  Scan scan{folders_to_search(), {}, {"cpu", "cuda", "hip", "opencl"}};
  if (earlier != nullptr) {
    scan.backends = earlier->backends;
  }
  std::vector<FileIdentity> searched;
  for (SearchFolder& folder : scan.folders) {
    folder.problem = scan_folder(folder.path, searched, scan.entries);
  }
  for (const PluginEntry& entry : scan.entries) {
    if (!entry.name.mistake && !scan.lists(entry.name.backend)) {
      scan.backends.insert(
          std::lower_bound(scan.backends.begin(), scan.backends.end(), entry.name.backend),
          entry.name.backend);
    }
  }
  return scan;
}

void log_scan(const Scan& scan) {
  for (const SearchFolder& folder : scan.folders) {
    if (!folder.problem) {
      log(PLUGPU_LOG_DEBUG, "searched {} for plugins", folder.path);
    } else {
      log(folder.problem->fix.empty() ? PLUGPU_LOG_DEBUG : PLUGPU_LOG_WARNING,
          "{} was not searched: {}. {}", folder.path, folder.problem->reason, folder.problem->fix);
    }
  }
}

// False if another thread published first, in which case ours may be the older view.
bool scan_and_publish(const std::shared_ptr<const Scan>& earlier) {
  const auto scan = std::make_shared<const Scan>(scan_after(earlier.get()));
  {
    auto& state = immortal<SearchState>();
    const std::lock_guard hold(state.lock);
    if (state.scan != earlier) {
      return false;
    }
    state.scan = scan;
  }
  log_scan(*scan);
  return true;
}

}  // namespace

bool Scan::lists(std::string_view backend) const noexcept {
  return std::binary_search(backends.begin(), backends.end(), backend);
}

std::shared_ptr<const Scan> current_scan() {
  if (published_scan() == nullptr) {
    scan_and_publish(nullptr);
  }
  return published_scan();
}

Scan fresh_scan() {
  return scan_after(published_scan().get());
}

void rescan() {
  while (!scan_and_publish(published_scan())) {
  }
}

void add_search_folder(std::string_view folder) {
  if (!folder.starts_with('/')) {
    fail(PLUGPU_INVALID_ARGUMENT, "the plugin folder {} is not an absolute path",
         quoted_text(folder));
  }
  {
    auto& state = immortal<SearchState>();
    const std::lock_guard hold(state.lock);
    auto& folders = state.host_folders;
    if (std::find(folders.begin(), folders.end(), folder) == folders.end()) {
      folders.emplace_back(folder);
    }
  }
  rescan();
}

}  // namespace plugpu::core
