#include <sched.h>
#include <plugpu/plugpu.hpp>

#include <filesystem>
#include <thread>
#include <vector>

#include "core/loader/fixture.hpp"
#include "platform/limits.hpp"
#include "support/emulator.hpp"

namespace plugpu::test {
namespace {

// How many processors each of the core's workers may run on.
std::vector<int> processors_of_workers() {
  std::vector<int> counts;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (read_file(task.path() / "comm") == "plugpu-worker\n") {
      cpu_set_t set;
      REQUIRE(sched_getaffinity(std::stoi(task.path().filename()), sizeof set, &set) == 0);
      counts.push_back(CPU_COUNT(&set));
    }
  }
  return counts;
}

// Skips the case if that is too few for a worker.
cpu_set_t own_processors() {
  cpu_set_t all;
  if (sched_getaffinity(0, sizeof all, &all) != 0 || CPU_COUNT(&all) < 2 ||
      core::processor_quota_under("") == 1) {
    skip("it takes two processors");
  }
  return all;
}

void bind_to_one_processor() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

void draw_much() {
  Buffer<float> values(Device::parse("cpu:0"), 4 << 20);
  Generator(1).uniform(values);
}

int limited_host_exit_code(const char* limit) {
  if (under_sanitizer) {
    skip("sanitizer runtimes start threads their own way, and reserve most addresses");
  }
  const std::string host = built("LIMITED_HOST");
  return exit_code_of([&] { return execl(host.c_str(), host.c_str(), limit, nullptr); });
}

TEST_CASE("a first caller that is bound to one processor binds no worker to it") {
  const cpu_set_t all = own_processors();
  std::thread([] {
    bind_to_one_processor();
    draw_much();
  }).join();
  draw_much();
  const std::vector<int> workers = processors_of_workers();
  REQUIRE_FALSE(workers.empty());
  CHECK(workers == std::vector(workers.size(), CPU_COUNT(&all)));
}

TEST_CASE("a process that is bound to one processor has no workers until it is unbound") {
  const cpu_set_t all = own_processors();
  bind_to_one_processor();
  draw_much();
  CHECK(processors_of_workers().empty());
  REQUIRE(sched_setaffinity(0, sizeof all, &all) == 0);
  draw_much();
  CHECK_FALSE(processors_of_workers().empty());
}

TEST_CASE("under a limit on threads, the workers leave the program some") {
  CHECK(limited_host_exit_code("threads") == 0);
}

TEST_CASE("under a limit on address space, the workers leave the program most of it") {
  skip_under_emulator("ignores RLIMIT_AS");
  CHECK(limited_host_exit_code("memory") == 0);
}

}  // namespace
}  // namespace plugpu::test
