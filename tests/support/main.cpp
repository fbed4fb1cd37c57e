// Runs each case of a suite in a process of its own, and reports in TAP.
//
//   SUITE [OPTION...] [FILTER...]  Catch2's own options and filters, which --help lists
//   SUITE [OPTION...] TEXT         the cases whose names contain TEXT, if it selects none as a
//   filter SUITE --here NAME [OPTION...]  one case in this process, for a debugger

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/case_process.hpp"
#include "support/catch_session.hpp"
#include "support/test.hpp"

namespace plugpu::test {
namespace {

using Arguments = std::vector<std::string>;

std::string mark_file;
pid_t case_process = 0;

void leave_mark(std::string_view mark) {
  // A forked child that runs on to the end of the case does not speak for its parent.
  if (!mark_file.empty() && case_process == getpid()) {
    std::ofstream(mark_file) << mark;
  }
}

// The build leaves the suite's variables in a file beside the program. The caller's own win.
void load_build_variables() {
  std::ifstream file(std::filesystem::read_symlink("/proc/self/exe").string() + ".env");
  for (std::string line; std::getline(file, line);) {
    if (const std::size_t sign = line.find('='); sign != std::string::npos) {
      setenv(line.substr(0, sign).c_str(), line.substr(sign + 1).c_str(), 0);
    }
  }
}

// So that the devices are the same on every machine. A case that wants them sets the variable back.
void hide_opencl_drivers() {
  const char* folder = std::getenv("OCL_ICD_VENDORS");
  setenv("MACHINE_ICD_VENDORS", folder != nullptr ? folder : "", 0);
  setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
  unsetenv("OCL_ICD_FILENAMES");
}

// Removes `option` and its value from the front of `arguments`, if it is there.
std::string take_option(Arguments& arguments, std::string_view option) {
  if (arguments.size() < 2 || arguments.front() != option) {
    return "";
  }
  std::string value = arguments.at(1);
  arguments.erase(arguments.begin(), arguments.begin() + 2);
  return value;
}

void print_as_comments(const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::printf("# %s\n", line.c_str());
  }
}

void print_in_tap(const Plan& plan, std::size_t number, const std::string& name,
                  const CaseResult& result) {
  const bool failed = result.verdict == Verdict::failed;
  const std::string note = result.verdict == Verdict::skipped ? " # SKIP " + result.reason : "";
  std::printf("%s %zu %s%s\n", failed ? "not ok" : "ok", number, name.c_str(), note.c_str());
  if (failed || plan.shows_passed_cases) {
    print_as_comments(result.output);
  }
  if (failed) {
    print_as_comments(result.reason);
  }
}

void print_own_report(const std::string& name, const CaseResult& result) {
  std::fputs(result.output.c_str(), stdout);
  if (result.verdict == Verdict::failed && !result.reason.empty()) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), result.reason.c_str());
  }
}

int run_suite(const Arguments& options) {
  const Plan plan = plan_run(options);
  if (plan.exit_code) {
    return *plan.exit_code;
  }
  if (plan.cases.empty()) {
    throw std::runtime_error("no case is selected");
  }
  if (plan.reports_to_file && plan.cases.size() > 1) {
    throw std::runtime_error("each case would overwrite the report's file. Select one case");
  }
  std::size_t count = 0;
  int failures = 0;
  for (const std::string& name : plan.cases) {
    const CaseResult result = run_in_new_process(name, options);
    if (plan.has_own_reporter) {
      print_own_report(name, result);
    } else {
      print_in_tap(plan, ++count, name, result);
    }
    std::fflush(stdout);
    if (result.verdict == Verdict::failed && ++failures == plan.most_failures) {
      break;
    }
  }
  if (!plan.has_own_reporter) {
    std::printf("1..%zu\n", count);
  }
  return failures == 0 ? 0 : 1;
}

int run_program(Arguments arguments) {
  load_build_variables();
  hide_opencl_drivers();
  const std::string name = take_option(arguments, "--here");
  if (name.empty()) {
    return run_suite(arguments);
  }
  case_process = getpid();
  mark_file = take_option(arguments, "--mark");
  const bool passed = run_case(name, arguments);
  leave_mark(passed ? passed_mark : failed_mark);
  return passed ? 0 : 1;
}

}  // namespace

void skip(const std::string& reason) {
  const std::string mark = std::string(skipped_mark) + reason;
  std::printf("\n%s\n", mark.c_str());
  std::fflush(nullptr);
  leave_mark(failed_so_far() ? failed_mark : mark);
  std::_Exit(failed_so_far() ? 1 : skipped_exit_code);
}

std::string built(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) {
    throw std::logic_error(std::string("the build gives this suite no ") + variable);
  }
  if (*value == '\0') {
    skip(std::string(variable) + " is empty: this build leaves it out");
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
  return plugpu::test::run_program({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::printf("Bail out! %s\n", error.what());
  return 1;
}
