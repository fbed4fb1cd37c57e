#include "check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "check/isolation.hpp"
#include "check/results.hpp"
#include "check/target.hpp"
#include "conformance/case.hpp"
#include "text/printable.hpp"

namespace plugpu::command {
namespace {

using conformance::Case;
using conformance::Outcome;
using conformance::Verdict;

bool name_holds_any(const Case& which, const std::vector<std::string>& parts) {
  const std::string name = which.name();
  return std::any_of(parts.begin(), parts.end(),
                     [&](const std::string& part) { return name.find(part) != std::string::npos; });
}

// A mistyped name must not pass as an empty check.
void require_matches(const std::vector<Case>& cases, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (std::none_of(cases.begin(), cases.end(),
                     [&](const Case& which) { return name_holds_any(which, {part}); })) {
      throw Stop(
          ExitCode::usage,
          fmt::format("no case has '{}' in its name; 'plugpu check --list' shows them", part));
    }
  }
}

std::vector<Case> chosen_cases(const CheckOptions& options) {
  std::vector<Case> cases = conformance::all_cases();
  require_matches(cases, options.only);
  require_matches(cases, options.skip);
  if (!options.only.empty()) {
    std::erase_if(cases, [&](const Case& which) { return !name_holds_any(which, options.only); });
  }
  return cases;
}

// Opens the target once in a child, to name it, or to say once why no case could run.
void identify(const Target& target, const IsolationLimits& limits, CheckResults& results) {
  constexpr char separator = '\0';
  const auto describe = [&](std::size_t /*index*/) {
    const conformance::Subject subject = target.open();
    if (!subject.peer_name.empty()) {
      static_cast<void>(subject.peer());  // A mistyped peer must not pass for a broken backend.
    }
    return Outcome{Verdict::passed, subject.device.to_string() + separator + subject.device.name() +
                                        separator + target.plugin_of(subject)};
  };
  run_isolated(1, limits, describe, [&](std::size_t /*index*/, const IsolatedRun& run) {
    std::string_view answer = run.outcome.reason;
    if (run.outcome.verdict != Verdict::passed) {
      const std::string output = run.output.empty() ? "" : '\n' + run.output;
      throw Stop(ExitCode::no_device, run.outcome.reason + output);
    }
    results.device = take_until(answer, separator);
    results.device_name = take_until(answer, separator);
    results.plugin = answer;
  });
}

ExitCode check_cases(const std::vector<Case>& cases, const CheckOptions& options,
                     const ResultWriter& writer) {
  const std::chrono::duration<double> usual(options.timeout_seconds);
  // A vendor's library may compile itself at its first use.
  const auto deadline_of = [&](std::size_t index) {
    constexpr int patience_with_libraries = 5;
    return cases[index].area == conformance::Area::libraries ? usual * patience_with_libraries
                                                             : usual;
  };
  const Target target(options);
  CheckResults results;
  results.planned = cases.size();
  show_progress(0, cases.size(), "starting the driver");
  identify(target, {.deadline = [usual](std::size_t /*index*/) { return usual; }}, results);
  print(writer.start(results));

  const auto run_case = [&](std::size_t index) {
    if (name_holds_any(cases[index], options.skip)) {
      return Outcome{Verdict::skipped, "left out by --skip"};
    }
    cases[index].run(target.open());
    return Outcome{Verdict::passed, ""};
  };
  const auto show_case = [&](std::size_t index) {
    if (index < cases.size()) {
      show_progress(index, cases.size(), cases[index].name());
    }
  };
  show_case(0);
  const IsolationLimits limits{.jobs = options.jobs, .deadline = deadline_of};
  run_isolated(cases.size(), limits, run_case, [&](std::size_t index, const IsolatedRun& run) {
    results.cases.push_back({&cases[index], run});
    print(writer.latest(results));
    show_case(index + 1);
  });
  print(writer.end(results));
  if (!results.passed() && results.count(Verdict::failed) == 0) {
    throw Stop(ExitCode::failure, "every chosen case was skipped, so nothing was checked");
  }
  return results.passed() ? ExitCode::success : ExitCode::failure;
}

}  // namespace

ExitCode run_check(const CheckOptions& options, Format format) {
  const ResultWriter writer = result_writer(format);
  try {
    return check_cases(chosen_cases(options), options, writer);
  } catch (const Stop& stop) {
    if (stop.code() == ExitCode::no_device) {
      CheckResults results;
      results.error = stop.what();
      print(writer.end(results));
    }
    throw;
  }
}

void list_cases(const CheckOptions& options) {
  for (const Case& which : chosen_cases(options)) {
    if (!name_holds_any(which, options.skip)) {
      print(which.name() + '\n');
    }
  }
}

}  // namespace plugpu::command
