#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "core/loader/fixture.hpp"
#include "platform/descriptor.hpp"
#include "support/eventually.hpp"

namespace plugpu::test {
namespace {

void wait_until(const std::function<bool()>& condition) {
  while (!condition()) {
    usleep(500);
  }
}

// Forks while another thread is held at that line of the plugin's, and gives the child's verdict.
int fork_while_held_at(const std::string& held_line, const std::function<int()>& in_the_child) {
  std::atomic<bool> held = false;
  std::atomic<bool> released = false;
  const LogCatcher log([&](const std::string& line) {
    if (line == held_line && !held.exchange(true)) {
      wait_until([&] { return released.load(); });
    }
  });
  std::thread first_user([] { status_of("acme"); });
  wait_until([&] { return held.load(); });
  const int verdict = exit_code_of(in_the_child);
  released = true;
  first_user.join();
  CHECK(status_of("acme") == "ok");
  return verdict;
}

int acme_status_beside_working_cpu() {
  return parsed("cpu:0") == "cpu:0" ? plugpu_backend_status(plugpu_backend_get("acme")) : 1;
}

TEST_CASE("threads that all come first enter and start a plugin once, and agree") {
  install_plugin("acme");
  install_plugin("bolt");
  set_env("PLUGPU_BACKENDS", "acme,bolt");
  LogCatcher log;
  std::array<std::string, 8> seen;
  std::vector<std::thread> threads;
  threads.reserve(seen.size());
  for (std::string& result : seen) {
    threads.emplace_back([&] {
      plugpu_plugins_rescan();
      result = parsed("gpu:2") + parsed("acme:1");
    });
  }
  for (std::size_t index = 0; index < seen.size(); ++index) {
    threads[index].join();
    CHECK(seen.at(index) == "bolt:0acme:1");
  }
  CHECK(log.count("acme entry") == 1);
  CHECK(log.count("acme start") == 1);
}

TEST_CASE("a plugin may call back during its entry and its start") {
  install_plugin("acme-calls_back");
  set_env("PLUGPU_ACME_CALLS", "acme");
  LogCatcher log;
  CHECK(status_of("acme") == "ok");
  CHECK(log.count("acme saw " + std::to_string(PLUGPU_INIT_FAILED)) == 2);
  CHECK(log.count("acme saw 0") == 1);
}

TEST_CASE("two plugins that ask for each other from two threads both start") {
  install_plugin("acme");
  install_plugin("bolt");
  set_env("PLUGPU_ACME_CALLS", "bolt");
  set_env("PLUGPU_BOLT_CALLS", "acme");
  std::atomic<int> starting = 0;
  LogCatcher log([&](const std::string& line) {
    if (line.ends_with(" start")) {
      ++starting;
      wait_until([&] { return starting == 2; });
    }
  });
  const auto before = std::chrono::steady_clock::now();
  std::thread other([] { status_of("bolt"); });
  CHECK(status_of("acme") == "ok");
  other.join();
  CHECK(status_of("bolt") == "ok");
  // Had the cycle gone unseen, both would have waited out their minute.
  CHECK(std::chrono::steady_clock::now() - before < std::chrono::minutes(1));
}

TEST_CASE("the log callback may use the library, and finds a failed backend settled") {
  write_file(plugin_folder() + "/plugpu-acme.so", "junk");
  install_plugin("bolt");
  set_env("PLUGPU_BACKENDS", "acme,bolt,cpu");
  std::string acme_seen;
  const LogCatcher log([&](const std::string& line) {
    plugpu_plugins_rescan();
    parsed("gpu");
    if (line.starts_with("acme is unavailable")) {
      acme_seen = status_of("acme");
    }
  });
  plugpu_setting_set("log", "warning");
  CHECK(status_of("acme") == "bad_plugin");
  CHECK(acme_seen == "bad_plugin");
  CHECK(parsed("gpu:1") == "bolt:1");
}

TEST_CASE("cancelling a thread in the middle of a first use leaves the backend whole") {
  install_plugin("acme");
  const LogCatcher log([](const std::string& line) {
    if (line == "acme start") {
      pthread_cancel(pthread_self());
      pthread_testcancel();
    }
  });
  std::thread([] { plugpu_backend_status(plugpu_backend_get("acme")); }).join();
  CHECK(status_of("acme") == "ok");
}

TEST_CASE("a plugin that was only loaded before a fork starts in the child") {
  install_plugin("acme");
  REQUIRE(plugpu_backend_load(plugpu_backend_get("acme")) == PLUGPU_OK);
  CHECK(exit_code_of(acme_status_beside_working_cpu) == PLUGPU_OK);
}

TEST_CASE("a driver that started before a fork is used_after_fork in the child alone") {
  install_plugin("acme");
  install_plugin("bolt-no_gpu");
  set_env("PLUGPU_BACKENDS", "acme,bolt,cpu");
  REQUIRE(listed_devices(plugpu_gpu_list) == "acme:0 acme:1");
  REQUIRE(status_of("bolt") == "ok");
  CHECK(exit_code_of(acme_status_beside_working_cpu) == PLUGPU_USED_AFTER_FORK);
  CHECK(exit_code_of([] { return plugpu_backend_device_count(plugpu_backend_get("acme")); }) == 0);
  CHECK(exit_code_of([] { return parsed("gpu").starts_with("used_after_fork") ? 0 : 1; }) == 0);
  CHECK(exit_code_of([] { return parsed("bolt:1") == "bolt:1" ? 0 : 1; }) == 0);
  CHECK(status_of("acme") == "ok");
}

TEST_CASE("a fork during another thread's load leaves a child that can load") {
  install_plugin("acme");
  CHECK(fork_while_held_at("acme entry", acme_status_beside_working_cpu) == PLUGPU_OK);
}

TEST_CASE("a fork during another thread's start gives used_after_fork, and no hang") {
  install_plugin("acme");
  CHECK(fork_while_held_at("acme start", acme_status_beside_working_cpu) == PLUGPU_USED_AFTER_FORK);
}

TEST_CASE("a fork during another thread's slow plugin constructor gives used_after_fork") {
  const std::string plugin = install_plugin("acme-wait_in_constructor");
  set_env("PLUGPU_PROBE", "off");
  std::thread first_user([] { status_of("acme"); });
  CHECK(eventually([&] { return times_opened(plugin) == 1; }));
  CHECK(exit_code_of(acme_status_beside_working_cpu) == PLUGPU_USED_AFTER_FORK);
  REQUIRE(unlink((plugin + ".opened").c_str()) == 0);
  first_user.join();
  CHECK(status_of("acme") == "ok");
}

TEST_CASE("a fork while the dynamic linker reads a slow file costs only that backend") {
  const std::string slow = plugin_folder() + "/libslower.so";
  std::string needy = read_file(built("TEST_NEEDY_PLUGIN"));
  const std::string dependency = "libneeded.so";
  write_file(plugin_folder() + "/plugpu-bolt.so",
             needy.replace(needy.find(dependency), dependency.size(), "libslower.so"));
  REQUIRE(mkfifo(slow.c_str(), S_IRWXU) == 0);
  install_plugin("acme");
  set_env("PLUGPU_PROBE", "off");
  std::thread first_user([] { status_of("bolt"); });
  core::Descriptor writer(open(slow.c_str(), O_WRONLY | O_CLOEXEC));  // Waits for the reader.
  CHECK(exit_code_of([] {
          return status_of("bolt") == "used_after_fork" && status_of("acme") == "ok" ? 0 : 1;
        }) == 0);
  writer = core::Descriptor();
  first_user.join();
  CHECK(status_of("acme") == "ok");
}

TEST_CASE("the process may exit while other threads are loading and starting plugins") {
  constexpr int plugins = 4;
  for (int index = 0; index < plugins; ++index) {
    install_plugin("b" + std::to_string(index));
  }
  set_env("PLUGPU_PROBE", "off");
  skip_if_a_busy_fork_may_hang();
  for (int delay_us = 0; delay_us < 4000; delay_us += 200) {
    CHECK(exit_code_of([delay_us]() -> int {
            for (int index = 0; index < plugins; ++index) {
              std::thread([index] { parsed("b" + std::to_string(index) + ":0"); }).detach();
            }
            std::thread([] { parsed("cpu:0"); }).detach();
            usleep(delay_us);
            std::exit(0);
          }) == 0);
  }
}

TEST_CASE("exit waits while another thread opens a plugin or starts its driver") {
  install_plugin("acme-linger_in_constructor");
  install_plugin("bolt-linger_in_start");
  set_env("PLUGPU_PROBE", "off");
  skip_if_a_busy_fork_may_hang();
  CHECK(exit_code_while_lingering([] { parsed("acme:0"); }) == 0);
  CHECK(exit_code_while_lingering([] { parsed("bolt:0"); }) == 0);
}

TEST_CASE("an exit handler may start a backend, and join a thread that starts another") {
  install_plugin("acme");
  install_plugin("bolt");
  skip_if_a_busy_fork_may_hang();
  CHECK(exit_code_of([]() -> int {
          static_cast<void>(std::atexit([] {
            std::string on_other_thread;
            std::thread([&] { on_other_thread = parsed("bolt:0"); }).join();
            _exit(parsed("acme:0") == "acme:0" && on_other_thread == "bolt:0" ? 0 : 1);
          }));
          std::exit(2);
        }) == 0);
}

TEST_CASE("children that are forked while plugins keep loading can all load one") {
  skip_if_a_busy_fork_may_hang();
  constexpr int plugins = 12;
  for (int index = 0; index < plugins; ++index) {
    install_plugin("b" + std::to_string(index));
  }
  install_plugin("acme");
  std::atomic<bool> done = false;
  std::thread loading([&] {
    for (int index = 0; index < plugins; ++index) {
      status_of("b" + std::to_string(index));
    }
    done = true;
  });
  do {
    CHECK(exit_code_of([] { return plugpu_backend_status(plugpu_backend_get("acme")); }) ==
          PLUGPU_OK);
  } while (!done);
  loading.join();
}

}  // namespace
}  // namespace plugpu::test
