#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/loader/fixture.hpp"

namespace plugpu::test {
namespace {

// One call into the plugin, of get_device.
void make_traced_call() {
  parsed("acme");
}

// How many events of that name the file has, as Python's strict reader sees it. -1 if it is no
// JSON.
int events_in(const std::string& path, const char* name) {
  constexpr const char* script =
      "import json, sys\n"
      "print(sum(e['name'] == sys.argv[2] and e['dur'] >= 0 for e in "
      "json.load(open(sys.argv[1]))))";
  int status = 0;
  const std::string count = printed_by([&] {
    status = exit_code_of(
        [&] { return execlp("python3", "python3", "-Sc", script, path.c_str(), name, nullptr); });
  });
  return status == 0 ? std::stoi(count) : -1;
}

std::string use_trace_file() {
  install_plugin("acme");
  std::string path = scratch_folder() + "/trace.json";
  set_env("PLUGPU_TRACE", path);
  return path;
}

TEST_CASE("the trace callback gets each plugin call, but not those that it causes") {
  install_plugin("acme");
  set_env("PLUGPU_ACME_DEVICES", "3");
  std::vector<plugpu_trace_record> records;
  const auto keep = [](void* user, const plugpu_trace_record* record) {
    static_cast<std::vector<plugpu_trace_record>*>(user)->push_back(*record);
    make_traced_call();
  };
  REQUIRE(plugpu_trace_set_callback(keep, &records) == PLUGPU_OK);
  plugpu_device device = nullptr;
  REQUIRE(plugpu_device_with_most_free_memory(plugpu_backend_get("acme"), &device) == PLUGPU_OK);
  REQUIRE(plugpu_trace_set_callback(nullptr, nullptr) == PLUGPU_OK);
  make_traced_call();

  REQUIRE(records.size() == 4);
  CHECK(records.front().operation == std::string("start"));
  CHECK(records.front().device == -1);
  const plugpu_trace_record& last = records.back();
  CHECK(last.operation == std::string("memory_info"));
  CHECK(last.backend == std::string("acme"));
  CHECK(last.device == 2);
  CHECK(last.status == PLUGPU_DEVICE_LOST);
  CHECK(last.thread == syscall(SYS_gettid));
  CHECK(records.front().end_ns <= last.start_ns);
  CHECK(last.start_ns <= last.end_ns);
}

TEST_CASE("a trace file holds every call of every thread, in place of its old contents") {
  const std::string path = write_file(use_trace_file(), std::string(100'000, '#'));
  const auto calls = [] {
    for (int call = 0; call < 100; ++call) {
      make_traced_call();
    }
  };
  std::thread other(calls);
  calls();
  other.join();
  REQUIRE(plugpu_setting_set("trace", "") == PLUGPU_OK);
  make_traced_call();
  CHECK(events_in(path, "get_device") == 200);
}

TEST_CASE("a trace file is whole after the process is killed") {
  const std::string path = use_trace_file();
  CHECK(exit_code_of([] {
          make_traced_call();
          return raise(SIGKILL);
        }) == -SIGKILL);
  CHECK(events_in(path, "get_device") == 1);
}

TEST_CASE("a forked child traces to a file of its own") {
  install_plugin("acme-no_gpu");
  const std::string path = use_trace_file();
  const std::string child_number = scratch_folder() + "/child";
  make_traced_call();
  REQUIRE(exit_code_of([&] {
            make_traced_call();
            make_traced_call();
            const std::string own = "trace." + std::to_string(getpid()) + ".json";
            return symlink(own.c_str(), child_number.c_str());
          }) == 0);
  CHECK(events_in(path, "get_device") == 1);
  CHECK(events_in(child_number, "get_device") == 2);
}

TEST_CASE("another program that traces to the same path leaves our trace alone") {
  const std::string path = use_trace_file();
  make_traced_call();
  set_env("PLUGPU_BACKENDS", "acme");
  CHECK_SAYS(run_moved_host(built("TEST_CORE_LIBRARY")), "2 devices");
  make_traced_call();
  CHECK(events_in(path, "get_device") == 2);
}

TEST_CASE("a trace that runs out of room stops, and keeps what it has") {
  const std::string path = use_trace_file();
  CHECK(exit_code_of([] {
          constexpr rlimit room{1000, 1000};
          setrlimit(RLIMIT_FSIZE, &room);
          LogCatcher log;
          for (int call = 0; call < 20; ++call) {
            make_traced_call();
          }
          return static_cast<int>(log.count("Tracing to it has stopped", PLUGPU_LOG_WARNING));
        }) == 1);
  CHECK(events_in(path, "get_device") > 0);
}

TEST_CASE("a trace file that cannot be written is an error, or from the variable a warning") {
  REQUIRE(mkfifo(use_trace_file().c_str(), S_IRWXU) == 0);
  LogCatcher log;
  CHECK(status_of("acme") == "ok");
  CHECK(log.count("PLUGPU_TRACE is ignored", PLUGPU_LOG_WARNING) == 1);
  CHECK(plugpu_setting_set("trace", (scratch_folder() + "/absent/trace").c_str()) ==
        PLUGPU_INVALID_ARGUMENT);
  CHECK_SAYS(last_message(), "No such file");
}

}  // namespace
}  // namespace plugpu::test
