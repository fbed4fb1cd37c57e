#pragma once

#include <string>
#include <vector>

#include "loader/plugin_open.hpp"
#include "loader/probe_protocol.hpp"
#include "loader/problem.hpp"

// Trying a plugin in a child process, where a crash or a hang costs nothing.
namespace plugpu::core {

struct Finding {
  std::int32_t kind = 0;
  std::string name;
  std::string value;  // As it is: it may be a path.
  std::string detail;
};

struct ProbeResult {
  std::string why_no_probe;  // If this is not empty, nothing was learned.
  MaybeProblem rejection;
  std::string version;
  std::string incomplete_extensions;

  // From ProbeTask::start on. A driver that crashes or hangs gives PLUGPU_INIT_FAILED.
  DriverStart driver;
  bool driver_survived = true;
  plugpu_backend_info versions{};

  // From ProbeTask::examine.
  std::vector<Finding> findings;
  std::string why_not_examined;
};

// Each step of the task has the time that the "probe_timeout" setting gives.
ProbeResult probe_plugin(ProbeTask task, const std::string& backend, const std::string& real_path);

}  // namespace plugpu::core
