#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {
namespace {

int logged_lines = 0;

void count_line(LogLevel /*level*/, const char* /*message*/) {
  ++logged_lines;
}

// Each name is a backend of its own, so each call has something new to warn about.
void provoke_warning(const std::string& name) {
  std::ofstream(scratch_folder() + "/plugpu-" + name + ".so") << "not a library";
  add_plugin_folder(scratch_folder());
  CHECK(backend(name).status() == Status::bad_plugin);
}

}  // namespace

TEST_CASE("a setting overrides its variable until it is reset") {
  set_env("PLUGPU_DEVICE", "cpu:0");
  set_setting("device", "cpu");
  CHECK(setting("device").value() == "cpu");
  reset_setting("device");
  CHECK(setting("device").value() == "cpu:0");
  CHECK(!setting("alias"));
  CHECK(status_of([] { set_setting("no such thing", "1"); }) == Status::invalid_argument);
}

TEST_CASE("a rescan finds a file that came later") {
  add_plugin_folder(scratch_folder());
  const std::size_t before = backends().size();
  std::ofstream(scratch_folder() + "/plugpu-late.so") << "not a library";
  rescan_plugins();
  CHECK(backends().size() == before + 1);
}

TEST_CASE("the log goes to a function, a lambda, or a callable that the host keeps") {
  set_log_callback(count_line);
  provoke_warning("first");
  CHECK(logged_lines > 0);

  set_log_callback([](LogLevel /*level*/, const std::string& /*message*/) {
    logged_lines = -1;
    throw std::runtime_error("from the callback");
  });
  provoke_warning("second");
  CHECK(logged_lines == -1);

  std::string warnings;
  const auto keep = [&](LogLevel level, const char* message) {
    warnings += level == LogLevel::warning ? message : "";
  };
  set_log_callback(&keep);
  provoke_warning("third");
  set_log_callback(nullptr);
  provoke_warning("fourth");
  CHECK(contains(warnings, "third"));
  CHECK(!contains(warnings, "fourth"));
}

TEST_CASE_METHOD(Machine, "a GPU logs once that it ignores an option, and the CPU not at all") {
  const Device gpu = fake.device(0);
  set_log_callback(count_line);
  set_option(cpu.device(0), "optimized", true);
  CHECK(logged_lines == 0);
  set_option(gpu, "optimized", true);
  CHECK(logged_lines == 1);
  set_option(gpu, "optimized", true);
  CHECK(logged_lines == 1);
}

TEST_CASE_METHOD(Machine, "a destructor that meets a lost device logs, and the next call throws") {
  const Device gpu = fake.device(0);
  {
    const Stream stream(gpu);
    fail_next("stream_destroy", PLUGPU_DEVICE_LOST);
    set_log_callback(count_line);
  }
  CHECK(logged_lines > 0);
  CHECK(status_of([&] { gpu.synchronize(); }) == Status::device_lost);
}

TEST_CASE_METHOD(Machine, "a trace callback sees calls until it is removed") {
  const Device device = fake.device(1);
  std::vector<std::string> calls;
  auto note = [&](const TraceRecord& record) { calls.emplace_back(record.operation); };
  set_trace_callback(&note);
  const Stream traced(device);
  set_trace_callback(nullptr);
  const Stream untraced(device);
  CHECK(std::count(calls.begin(), calls.end(), "stream_create") == 1);
}

TEST_CASE("the doctor's report owns its text") {
  set_setting("backends", "cpu,broken");
  provoke_warning("broken");
  const Report report = doctor();
  CHECK(report.folders.at(0).origin == "host");
  CHECK(report.folders.at(0).searched);
  CHECK(report.plugins.at(0).backend == "broken");
  CHECK(report.plugins.at(0).verdict == "rejected");
  CHECK(!report.plugins.at(0).fix.empty());
  CHECK(report.backends.at(0).status == Status::bad_plugin);
  CHECK(report.backends.at(1).name == "cpu");
  CHECK(report.backends.at(1).device_count == 1);
}

TEST_CASE("the library's version is that of its headers") {
  CHECK(version() == header_version);
  CHECK(version_string().starts_with(std::to_string(header_version.major) + '.'));
  CHECK(Version{12, 9} < Version{13, 0});
}

}  // namespace plugpu::test
