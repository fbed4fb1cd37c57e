#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "check/isolation.hpp"
#include "conformance/case.hpp"
#include "text/terminal.hpp"

namespace plugpu::command {

struct CaseResult {
  const conformance::Case* which = nullptr;
  IsolatedRun run;
};

struct CheckResults {
  std::string device;  // These three are empty if there is an `error`.
  std::string device_name;
  std::string plugin;
  std::string error;  // Why no case could run.
  std::size_t planned = 0;
  std::vector<CaseResult> cases;

  [[nodiscard]] std::size_t count(conformance::Verdict verdict) const {
    return std::count_if(cases.begin(), cases.end(), [&](const CaseResult& result) {
      return result.run.outcome.verdict == verdict;
    });
  }

  // Skipping everything shows nothing, so it is not a pass.
  [[nodiscard]] bool passed() const {
    return count(conformance::Verdict::failed) == 0 && count(conformance::Verdict::passed) > 0;
  }
};

// What to print as a check goes on: at its start, for its latest case, and at its end. After an
// `error` there is only the end.
struct ResultWriter {
  std::string (*start)(const CheckResults&);
  std::string (*latest)(const CheckResults&);
  std::string (*end)(const CheckResults&);
};

ResultWriter result_writer(Format format);

}  // namespace plugpu::command
