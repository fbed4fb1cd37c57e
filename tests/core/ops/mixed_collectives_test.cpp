// Collectives over the CPU, the fake, simulated CUDA and HIP, and OpenCL.

#include <array>
#include <cstdlib>
#include <future>
#include <list>
#include <random>
#include <string>
#include <vector>

#include "core/model/collectives.hpp"
#include "core/model/mixed_machine.hpp"
#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

using model::MixedMachine;

constexpr std::size_t short_collective = 20'000;

// Each seed gets a process and a machine of its own. COLLECTIVE_SEEDS asks for more.
template <class Body>
void for_each_machine(unsigned usual_count, Body body) {
  using enum model::Drivers;
  for (const Vendor& vendor : {cuda, hip, rocm5}) {
    built(vendor.folder_variable);
  }
  const char* wanted = std::getenv("COLLECTIVE_SEEDS");
  const unsigned long count =
      wanted != nullptr ? std::stoul(wanted) : usual_count / (under_sanitizer ? 2 : 1);
  for (unsigned seed = 0; seed < count; ++seed) {
    const std::string report = in_child([&] {
      constexpr std::array kinds{full, without_peer_access, full, hip_cannot_wait_for_values};
      MixedMachine machine(kinds.at(seed % kinds.size()));
      if (seed % 3 == 2) {
        set_env("PLUGPU_FAKE_DISABLE", "all");
      }
      const std::string broken = body(machine, seed);
      machine.wait_for_losses();
      return broken + machine.misuse();
    });
    INFO("seed " << seed << ": " << report);
    REQUIRE(report.empty());
  }
}

std::vector<Device> collective_devices() {
  std::vector<Device> all = MixedMachine::devices();
  // Twice, so that they are in most mixes.
  for (const Device device : devices()) {
    all.insert(all.end(), device.backend().name() == "opencl" ? 2 : 0, device);
  }
  return all;
}

// Every fourth seed has members of several pieces.
model::CollectiveRun collective_run(unsigned seed) {
  model::CollectiveRun run{.devices = collective_devices(), .seed = seed};
  if (seed % 4 != seed / 4 % 4) {
    run.large_size = short_collective;
  }
  return run;
}

Device any_but_a_cpu(std::mt19937& random) {
  constexpr unsigned others = MixedMachine::device_count - MixedMachine::cpu_count;
  return MixedMachine::devices()[MixedMachine::cpu_count + random() % others];
}

std::vector<Buffer<std::uint32_t>> counting_on(const std::vector<Device>& devices) {
  std::vector<Buffer<std::uint32_t>> members;
  members.reserve(devices.size());
  for (const Device device : devices) {
    members.push_back(Buffer<std::uint32_t>::from(device, counting(few_words)));
  }
  return members;
}

std::string without_faults(MixedMachine& /*machine*/, unsigned seed) {
  return model::run_collectives(collective_run(seed));
}

std::string on_four_threads(MixedMachine& /*machine*/, unsigned seed) {
  std::array<std::future<std::string>, 4> threads;
  model::CollectiveRun run{
      .devices = collective_devices(), .seed = 1000 + 4 * seed, .large_size = short_collective};
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, model::run_collectives, run);
    ++run.seed;
  }
  std::string report;
  for (auto& thread : threads) {
    report += thread.get();
  }
  return report;
}

std::string with_a_loss(MixedMachine& machine, unsigned seed) {
  std::mt19937 random(seed);
  model::CollectiveRun run = collective_run(seed);
  run.inject_fault = [&] {
    const Device victim = any_but_a_cpu(random);
    machine.lose_after(victim, std::chrono::microseconds(random() % 20'000));
  };
  return model::run_collectives(run);
}

std::string with_a_failed_call(MixedMachine& machine, unsigned seed) {
  std::mt19937 random(seed);
  model::CollectiveRun run = collective_run(seed);
  run.inject_fault = [&] {
    const Device victim = any_but_a_cpu(random);
    machine.fail_call(victim, 1 + random() % 200);
  };
  const std::string report = model::run_collectives(run);
  machine.stop_failing();
  for (const Device device : run.devices) {
    error_of([&] { device.synchronize(); });  // Reports what is still to be reported.
  }
  run.inject_fault = nullptr;
  run.large_size = short_collective;
  return report + model::run_collectives(run);
}

}  // namespace

TEST_CASE("random collectives on mixed devices match a sequential reference to the bit") {
  for_each_machine(16, without_faults);
}

TEST_CASE("random collectives from several threads at once match the reference") {
  for_each_machine(4, on_four_threads);
}

TEST_CASE("random collectives give right values or an error when a device is lost") {
  for_each_machine(16, with_a_loss);
}

TEST_CASE("random collectives give right values or an error when a call fails, and work again") {
  for_each_machine(16, with_a_failed_call);
}

TEST_CASE("random collectives keep all those rules with OpenCL devices among them") {
  const char* folder = std::getenv("MACHINE_ICD_VENDORS");
  set_env("OCL_ICD_VENDORS", folder != nullptr && *folder != 0 ? folder : "/etc/OpenCL/vendors");
  set_env("POCL_DEVICES", "pthread pthread");
  set_env("POCL_CACHE_DIR", scratch_folder());
  allow_backend("opencl");
  if (in_child([] { return backend("opencl").is_available() ? "yes" : ""; }) != "yes") {
    skip("there is no OpenCL device");
  }
  for_each_machine(10, [](MixedMachine& machine, unsigned seed) {
    constexpr std::array ways{without_faults, with_a_loss, with_a_failed_call, without_faults,
                              on_four_threads};
    return ways.at(seed % ways.size())(machine, seed);
  });
}

VENDOR_CASE("a member that is lost before its turn gives every other member an error") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor));
  const std::vector<Device> all{driver.device(0), driver.device(1), other.device(0),
                                Device::parse("cpu:0")};
  const Stream on_cpu(all.back());
  const StreamGuard guard(on_cpu);
  auto members = counting_on(all);
  auto peers = counting_on({all[0], all[1]});
  auto with_cpu = counting_on({all[1], all[3]});
  all_reduce(members);  // Loads the built-in kernels, which waits for the device.
  all_reduce(peers);
  all_reduce(with_cpu);
  all[1].synchronize();

  driver->pause(1);
  all_reduce(members);
  all_reduce(peers);
  all_reduce(with_cpu);
  driver->fault(1);
  driver->resume(1);
  for (int attempt = 0; attempt < 2; ++attempt) {
    for (const auto* list : {&members, &peers, &with_cpu}) {
      for (const auto& member : *list) {
        CHECK(status_of([&] { member.to_vector(); }) == Status::device_lost);
      }
    }
  }

  auto survivors = counting_on({all[0], all[2], all[3]});
  all_reduce(survivors);
  CHECK(survivors.front().to_vector().back() == 3 * few_words);
}

VENDOR_CASE("peers reduce in place, with no host memory") {
  const Driver driver(vendor);
  auto members = counting_on({driver.device(0), driver.device(1), driver.device(0)});
  const int registrations = driver->census(0).registrations + driver->census(1).registrations;
  all_reduce(members);
  CHECK(driver->census(0).registrations + driver->census(1).registrations == registrations);
  CHECK(driver->census(0).peers == 1);
  for (const auto& member : members) {
    CHECK(member.to_vector().back() == 3 * few_words);
  }
}

VENDOR_CASE("a collective cannot be captured, and leaves the capture whole") {
  const Driver driver(vendor);
  auto members = counting_on({Device::parse("cpu:0"), driver.device(0)});
  driver.device(0).synchronize();
  const Stream stream(driver.device(0));
  const StreamGuard guard(stream);
  const Graph graph = Graph::capture(stream, [&] {
    CHECK(status_of([&] { all_reduce(members); }) != Status::ok);
    CHECK(status_of([&] { broadcast(members); }) != Status::ok);
    fill(members.back(), 0U);
  });
  CHECK(members.front().to_vector() == counting(few_words));
}

}  // namespace plugpu::test
