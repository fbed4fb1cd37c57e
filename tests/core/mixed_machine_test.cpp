#include <atomic>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "core/model/random_work.hpp"
#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

using model::Drivers;
using model::Scenario;

unsigned number_in(const char* variable, unsigned otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

std::string run_in_child(const Scenario& scenario, unsigned seed,
                         const std::vector<unsigned>& steps) {
  return in_child([&] { return model::run_steps(scenario, seed, steps); });
}

// Leaves out steps for as long as some rule is still broken, and gives the last such report.
std::string shortened(std::string report, const Scenario& scenario, unsigned seed,
                      std::vector<unsigned> steps) {
  for (std::size_t run = steps.size() / 2; run > 0; run /= 2) {
    for (std::size_t first = 0; first < steps.size();) {
      std::vector<unsigned> fewer = steps;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(first),
                  fewer.begin() + static_cast<std::ptrdiff_t>(std::min(first + run, steps.size())));
      if (std::string shorter = run_in_child(scenario, seed, fewer); shorter.empty()) {
        first += run;
      } else {
        report = std::move(shorter);
        steps = std::move(fewer);
      }
    }
  }
  return report;
}

// The seeds take the kinds of `drivers` in turn.
void check_seeds(Scenario scenario, const std::vector<Drivers>& drivers, unsigned usual_first,
                 unsigned usual_count) {
  for (const Vendor& vendor : {cuda, hip, rocm5}) {
    built(vendor.folder_variable);
  }
  const unsigned first = number_in("MODEL_FIRST_SEED", usual_first);
  const unsigned count = number_in("MODEL_SEEDS", usual_count);
  std::vector<unsigned> steps(model::step_count);
  std::iota(steps.begin(), steps.end(), 0U);
  for (unsigned seed = first; seed - first < count; ++seed) {
    scenario.drivers = drivers[seed % drivers.size()];
    std::string report = run_in_child(scenario, seed, steps);
    // Each try would take the whole deadline if the child hung.
    if (!report.empty() && !report.starts_with("the child ended")) {
      report = shortened(report, scenario, seed, steps);
    }
    INFO("seed " << seed << ": " << report);
    REQUIRE(report.empty());
  }
}

const std::vector<Drivers> all_drivers{Drivers::full, Drivers::without_peer_access, Drivers::full,
                                       Drivers::hip_cannot_wait_for_values};

// Draws on one vendor and reads on the other, inside guards of both. Gives whether all was right.
bool draw_across_vendors(Device first, Device second, std::uint64_t seed) {
  const Stream first_stream(first);
  const Stream second_stream(second);
  const StreamGuard outer(first_stream);
  const StreamGuard middle(second_stream);
  Buffer<std::uint32_t> drawn(first, few_words);
  Buffer<std::uint32_t> moved(second, few_words);
  {
    const DeviceGuard inner(first.backend().device(0));
    Generator(seed).bits(drawn);
    copy(moved, drawn);
  }
  Words expected(few_words);
  Generator(seed).bits(std::span(expected));
  return moved.to_vector() == expected && first.backend().current_stream() == first_stream &&
         second.backend().current_stream() == second_stream;
}

}  // namespace

TEST_CASE("random copies, waits and host functions on four backends give the in-order result") {
  check_seeds({}, {Drivers::full}, 1, 4);
}

TEST_CASE("the random work comes out the same without peer access") {
  check_seeds({}, {Drivers::without_peer_access}, 5, 2);
}

TEST_CASE("the random work comes out the same if one vendor cannot wait for a value") {
  check_seeds({}, {Drivers::hip_cannot_wait_for_values}, 7, 1);
}

TEST_CASE("the random work comes out the same on streams that are adopted again and again") {
  check_seeds({.adopts_streams = true}, all_drivers, 100, 8);
}

TEST_CASE("in the random work, what a host function throws is reported once and spoils nothing") {
  check_seeds({.host_functions_throw = true}, all_drivers, 200, 4);
}

TEST_CASE("in the random work, a lost device fails what depends on it and nothing else") {
  check_seeds({.loses_devices = true}, all_drivers, 300, 8);
}

TEST_CASE("the random work keeps its rules with everything at once") {
  check_seeds({.adopts_streams = true, .host_functions_throw = true, .loses_devices = true},
              all_drivers, 0, 16);
}

TEST_CASE("the random work keeps its rules with a backend that acts as OpenCL does") {
  check_seeds({.adopts_streams = true, .host_functions_throw = true, .loses_devices = true},
              {Drivers::portable_fake}, 400, 4);
}

TEST_CASE("4 CUDA and 4 HIP devices run together from several threads, under nested guards") {
  constexpr int device_count = 4;
  constexpr int thread_count = 6;
  constexpr int rounds = 16;
  const Driver nvidia(cuda, {{"DEVICES", std::to_string(device_count)}});
  const Driver amd(hip, {{"DEVICES", std::to_string(device_count)}});
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int thread = 0; thread < thread_count; ++thread) {
      threads.emplace_back([&, thread] {
        for (int round = 0; round < rounds; ++round) {
          Device first = nvidia.device((thread + round) % device_count);
          Device second = amd.device((thread + round / device_count) % device_count);
          if (thread % 2 == 0) {
            std::swap(first, second);
          }
          const bool agreed = draw_across_vendors(first, second, thread * rounds + round);
          right += agreed && nvidia.thread_state() == 0 && amd.thread_state() == 0 ? 1 : 0;
          if (round == thread) {
            first.trim();
          }
        }
      });
    }
  }
  CHECK(right == thread_count * rounds);
  for (const Device device : gpus()) {
    device.synchronize();
    CHECK(device.memory_stats().live_bytes == 0);
  }
}

}  // namespace plugpu::test
