#pragma once

#include <string>
#include <vector>

#include "loader/candidates.hpp"
#include "loader/probe.hpp"
#include "loader/search_path.hpp"

// What c/doctor.h reports.
namespace plugpu::core {

struct PluginReport {
  std::string path;
  std::string backend;
  Verdict verdict = Verdict::ignored;
  Problem why;
  std::string version;
};

struct BackendReport {
  std::string name;
  std::string path;
  plugpu_status status = PLUGPU_OK;
  Problem why;
  std::int32_t device_count = 0;
  plugpu_backend_info versions{};
};

struct FindingReport {
  std::string backend;
  Finding finding;
};

struct Report {
  std::vector<SearchFolder> folders;
  std::vector<PluginReport> plugins;
  std::vector<BackendReport> backends;
  std::vector<FindingReport> libraries;
  std::vector<FindingReport> variables;
  std::vector<std::string> notes;
};

Report examine_installation();

}  // namespace plugpu::core
