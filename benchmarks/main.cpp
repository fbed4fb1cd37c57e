// usage: benchmarks [TEXT]
//
// Runs the rows whose name holds TEXT, or all of them, and prints the results as JSON.

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "peers/torch.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

using Json = nlohmann::ordered_json;

Json quartiles(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t quarter = (values.size() - 1) / 4;
  return {{"median", values[values.size() / 2]},
          {"low", values[quarter]},
          {"high", values[values.size() - 1 - quarter]}};
}

Json in_unit(std::vector<double> costs, const Unit& unit) {
  for (double& cost : costs) {
    cost = unit.kind == Unit::Kind::rate ? unit.scale / cost : unit.scale * cost;
  }
  return quartiles(std::move(costs));
}

void add_samples(Json& result, const Row& row, const Samples& samples) {
  result["note"] = samples.note;
  result["rounds"] = samples.ours.size();
  result["ours"] = in_unit(samples.ours, row.unit);
  if (samples.peer.empty()) {
    result["verdict"] = "no peer";
    return;
  }
  // Round by round, so that a drift in the machine's speed cancels.
  std::vector<double> ratios(samples.ours.size());
  std::ranges::transform(samples.peer, samples.ours, ratios.begin(), std::divides{});
  result["theirs"] = in_unit(samples.peer, row.unit);
  result["ratio"] = quartiles(std::move(ratios));
  if (row.target == no_target) {
    result["verdict"] = "measured";
  } else {
    result["verdict"] = result["ratio"]["median"].get<double>() >= row.target ? "met" : "missed";
  }
}

Json run_row(const Row& row) {
  Json result = {{"name", row.name}, {"peer", row.peer}, {"unit", row.unit.name}};
  if (row.target != no_target) {
    result["target"] = row.target;
  }
  try {
    add_samples(result, row, row.measure());
  } catch (const Unavailable& absent) {
    result["note"] = absent.what();
    result["verdict"] = "not run";
  } catch (const std::exception& failure) {
    result["note"] = failure.what();
    result["verdict"] = "failed";
  }
  return result;
}

Json describe_machine() {
  cpu_set_t usable;
  CPU_ZERO(&usable);
  sched_getaffinity(0, sizeof(usable), &usable);
  Json machine = {{"cpu", first_device_of("cpu").name()},
                  {"cores", CPU_COUNT(&usable)},
                  {"build", PLUGPU_BENCH_BUILD}};
  if (const Backend vendor = backend("cuda"); vendor.is_available()) {
    const Version driver = vendor.driver_version();
    machine["gpu"] = vendor.device(0).name();
    machine["cuda"] = fmt::format("{}.{}", driver.major, driver.minor);
  }
  if (*torch_version() != '\0') {
    machine["torch"] = torch_version();
  }
  return machine;
}

int run_rows(const std::string& filter) {
#ifndef __OPTIMIZE__
  throw std::runtime_error("this build is not optimized: run scripts/bench -Dbuildtype=release");
#endif
  Json results = Json::array();
  bool has_failed = false;
  for (const Rows& group :
       {call_rows(), allocator_rows(), kernel_rows(), copy_rows(), host_rows()}) {
    for (const Row& row : group) {
      if (row.name.find(filter) != std::string::npos) {
        fmt::print(stderr, "{}, beside {}\n", row.name, row.peer);
        results.push_back(run_row(row));
        has_failed = has_failed || results.back()["verdict"] == "failed";
      }
    }
  }
  if (results.empty()) {
    throw std::runtime_error(fmt::format("no row has \"{}\" in its name", filter));
  }
  const Json report = {{"machine", describe_machine()}, {"rows", results}};
  fmt::print("{}\n", report.dump(1, ' ', false, Json::error_handler_t::replace));
  return has_failed ? 1 : 0;
}

}  // namespace
}  // namespace plugpu::bench

int main(int argc, char** argv) try {
  return plugpu::bench::run_rows(argc > 1 ? argv[1] : "");
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
