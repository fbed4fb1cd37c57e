// What loading and calling NVIDIA's libraries does to the rest of the process.

#include <locale.h>
#include <signal.h>

#include <atomic>
#include <cfenv>
#include <string_view>
#include <thread>

#include "plugins/cuda/fake_toolkit.hpp"

namespace plugpu::test {
namespace {

constexpr std::array first_uses{"load", "first compile", "first handle"};

std::atomic<const char*> slow_event{""};
std::atomic<bool> is_inside_library{false};

// Long enough that a fork or an exit that did not wait would be seen.
constexpr std::chrono::milliseconds linger{200};

void linger_at_slow_event(const char* event) {
  if (std::string_view(event) == slow_event.load()) {
    is_inside_library = true;
    std::this_thread::sleep_for(linger);
    is_inside_library = false;
  } else if (std::string_view(event) == "destroy" && is_inside_library) {
    _exit(1);
  }
}

void use_toolkit_12() {
  install_toolkit_12("toolkit/lib");
  set_env("CUDA_HOME", scratch_folder() + "/toolkit");
  on_toolkit_event(linger_at_slow_event);
}

// Returns once a detached thread has come to `event`, or false if it does not.
bool reach_on_other_thread(Device device, const char* event) {
  slow_event = event;
  std::thread([device, event] {
    if (std::string_view(event) == "first handle") {
      const LibraryHandle blas(device, Library::blas);
    } else {
      compile_for(device);
    }
  }).detach();
  return eventually([] { return is_inside_library.load(); });
}

TEST_CASE("a fork waits while another thread loads or first uses a library") {
  skip_if_a_busy_fork_may_hang();
  const Driver driver = driver_alone();
  use_toolkit_12();
  for (const char* event : first_uses) {
    INFO(event);
    CHECK(in_child([&] {
            if (!reach_on_other_thread(driver.device(0), event)) {
              return std::string("it was not reached");
            }
            return in_child([] { return is_inside_library ? "forked inside" : "waited"; });
          }) == "waited");
  }
}

TEST_CASE("exit waits while another thread loads or first uses a library") {
  skip_if_a_busy_fork_may_hang();
  const Driver driver = driver_alone();
  use_toolkit_12();
  for (const char* event : first_uses) {
    INFO(event);
    CHECK(exit_code_of([&]() -> int {
            std::exit(reach_on_other_thread(driver.device(0), event) ? 0 : 2);
          }) == 0);
  }
}

TEST_CASE("exit waits for a library's first use, though another thread loaded the plugin") {
  skip_if_a_busy_fork_may_hang();
  const Driver driver = driver_alone();
  use_toolkit_12();
  for (const char* event : first_uses) {
    INFO(event);
    CHECK(
        exit_code_of([&]() -> int {
          bool is_reached = false;
          std::thread([&] { is_reached = reach_on_other_thread(driver.device(0), event); }).join();
          std::exit(is_reached ? 0 : 2);
        }) == 0);
  }
}

TEST_CASE("exit on any thread waits for a compile") {
  skip_if_a_busy_fork_may_hang();
  const Driver driver = driver_alone();
  use_toolkit_12();
  CHECK(exit_code_of([&] {
          compile_for(driver.device(0));
          std::thread([&] {
            std::exit(reach_on_other_thread(driver.device(0), "compile") ? 0 : 2);
          }).join();
          return 3;
        }) == 0);
}

TEST_CASE("exit waits while another thread loads the built-in kernels") {
  skip_if_a_busy_fork_may_hang();
  const Driver driver(cuda);
  CHECK(exit_code_of([&]() -> int {
          static std::atomic<bool> can_load{false};
          std::atexit([] { _exit(can_load ? 0 : 1); });
          auto values = Buffer<float>::zeroed(driver.device(0), 1);
          // Loading waits for the device's queued work.
          driver->pause(0);
          fill(values, 0.0F);
          std::thread([&] { error_of([&] { fill(values, 1.5F); }); }).detach();
          if (!eventually([&] { return driver->blocked_threads() == 1; })) {
            return 2;
          }
          std::thread([&] {
            std::this_thread::sleep_for(linger);
            can_load = true;
            driver->resume(0);
          }).detach();
          std::exit(3);
        }) == 0);
}

TEST_CASE("an exit handler that outlives the compiler gets an error") {
  const Driver driver = driver_alone();
  use_toolkit_12();
  CHECK(exit_code_of([&]() -> int {
          static const Device device = driver.device(0);
          std::atexit([] {
            _exit(status_of([] { compile_for(device); }) == Status::invalid_state ? 0 : 1);
          });
          compile_for(device);
          std::exit(2);
        }) == 0);
}

TEST_CASE("a driver that has shut down is named as the cause") {
  constexpr int deinitialized = 4;
  const Driver driver(cuda);
  const Device device = driver.device(0);
  driver->fail_call("cuMemAlloc", 1, deinitialized);
  CHECK(contains(error_of([&] { Buffer<float>(device, 1).reset(); }).what(), "is exiting"));
}

TEST_CASE("a compile leaves the locale, the float environment and signal handlers as they were") {
  const Driver driver = driver_alone();
  use_toolkit_12();
  const Device device = driver.device(0);
  struct sigaction action {};
  action.sa_sigaction = [](int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {};
  action.sa_flags = SA_SIGINFO;
  REQUIRE(sigaction(SIGTERM, &action, nullptr) == 0);
  std::fesetround(FE_DOWNWARD);
  std::feclearexcept(FE_ALL_EXCEPT);

  compile_for(device);
  CHECK(std::fetestexcept(FE_DIVBYZERO) == 0);
  CHECK(std::fegetround() == FE_DOWNWARD);
  CHECK(status_of([&] { Module::compile(device, "#error no"); }) == Status::compile_failed);
  CHECK(uselocale(nullptr) == LC_GLOBAL_LOCALE);
  REQUIRE(sigaction(SIGTERM, nullptr, &action) == 0);
  CHECK((action.sa_flags & (SA_SIGINFO | SA_RESTART)) == SA_SIGINFO);
}

}  // namespace
}  // namespace plugpu::test
