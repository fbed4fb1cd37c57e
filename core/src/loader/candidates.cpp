#include "loader/candidates.hpp"

#include <algorithm>

#include "loader/policy.hpp"

namespace plugpu::core {
namespace {

Problem explain_missing_plugin(const Scan& scan, const std::string& backend) {
  if (!is_backend_name(backend)) {
    return problem("A backend has a name such as cpu, cuda or hip.", "{} is not a backend name",
                   quoted_text(backend));
  }
  std::string folders;
  for (const SearchFolder& folder : scan.folders) {
    append_listed(folders, folder.path);
    if (folder.problem) {
      folders += fmt::format(" (not searched: {})", folder.problem->reason);
    }
  }
  return problem("Install the plugin, or add its folder to PLUGPU_PLUGIN_PATH.",
                 "there is no plugpu-{}.so in {}", backend, folders);
}

Problem explain_rejections(const std::vector<Candidate>& candidates) {
  const Candidate& first = candidates.front();
  Problem all =
      problem(first.why.fix.c_str(), "{} rejected: {}", first.entry->path, first.why.reason);
  if (candidates.size() > 1) {
    all.reason += fmt::format(" (`plugpu doctor` explains {} more)", candidates.size() - 1);
  }
  return all;
}

Problem explain_shadowing(std::string_view path, std::string_view winner) {
  const auto folder_of = [](std::string_view file) { return file.substr(0, file.rfind('/')); };
  return problem(folder_of(path) == folder_of(winner)
                     ? "To use this one, remove the other: a folder's names are tried in order."
                     : "To use this one, put its folder first in PLUGPU_PLUGIN_PATH.",
                 "{} comes first", winner);
}

}  // namespace

Choice choose_plugin(const Scan& scan, const std::string& backend,
                     const std::function<MaybeProblem(const std::string& real_path)>& attempt) {
  Choice choice;
  const MaybeProblem disabled = is_backend_name(backend) ? why_disabled(backend) : std::nullopt;
  // A file that is reached twice is run once: a hang would cost a second timeout.
  std::vector<std::pair<FileIdentity, Problem>> failed;
  for (const PluginEntry& entry : scan.entries) {
    if (entry.name.mistake || entry.name.backend != backend) {
      continue;
    }
    Candidate& candidate = choice.candidates.emplace_back();
    candidate.entry = &entry;
    if (disabled) {
      candidate.why = *disabled;
      continue;
    }
    if (!choice.path.empty()) {
      candidate.verdict = Verdict::shadowed;
      candidate.why = explain_shadowing(entry.path, choice.path);
      continue;
    }
    CheckedFile file = check_plugin_file(entry.path);
    if (!file.problem) {
      const auto earlier = std::find_if(failed.begin(), failed.end(), [&](const auto& one) {
        return one.first == file.identity;
      });
      file.problem = earlier != failed.end() ? earlier->second : attempt(file.real_path);
      if (file.problem) {
        failed.emplace_back(file.identity, *file.problem);
      }
    }
    if (file.problem) {
      candidate.verdict = Verdict::rejected;
      candidate.why = std::move(*file.problem);
    } else {
      candidate.verdict = Verdict::loaded;
      choice.path = entry.path;
    }
  }

  if (disabled) {
    choice.status = PLUGPU_DISABLED;
    choice.why = *disabled;
  } else if (choice.candidates.empty()) {
    choice.status = PLUGPU_NO_PLUGIN;
    choice.why = explain_missing_plugin(scan, backend);
  } else if (choice.path.empty()) {
    choice.status = PLUGPU_BAD_PLUGIN;
    choice.why = explain_rejections(choice.candidates);
  }
  return choice;
}

}  // namespace plugpu::core
