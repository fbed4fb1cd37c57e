#pragma once

#include <plugpu/abi/status.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "loader/file_check.hpp"
#include "loader/search_path.hpp"

// Choosing among the files for one backend. The registry and the doctor share it, so that the
// doctor's account is of what really happens.
namespace plugpu::core {

enum class Verdict { loaded, shadowed, ignored, rejected };
inline constexpr std::array verdict_names{"loaded", "shadowed", "ignored", "rejected"};

struct Candidate {
  const PluginEntry* entry = nullptr;
  Verdict verdict = Verdict::ignored;
  Problem why;
};

struct Choice {
  plugpu_status status = PLUGPU_OK;  // Or PLUGPU_NO_PLUGIN, _BAD_PLUGIN or _DISABLED.
  Problem why;
  std::string path;
  std::vector<Candidate> candidates;
};

// Gives `attempt` each file that passes the file check, in search order, until it finds no problem.
Choice choose_plugin(const Scan& scan, const std::string& backend,
                     const std::function<MaybeProblem(const std::string& real_path)>& attempt);

}  // namespace plugpu::core
