// usage: benchmarks [--list] [TEXT...]
//
// Runs the rows that have any TEXT in their title, or all of them, and prints the results as JSON.
// A title is the row's group and name, as --list shows it. Letter case does not matter.

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "peers/torch.hpp"
#include "rows.hpp"
#include "scratch_cache.hpp"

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
    result["verdict"] = row.peer.empty() ? "measured" : "no peer";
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

Json run_measure(const Row& row, const Measure& measure) {
  Json result;
  try {
    add_samples(result, row, measure());
  } catch (const Unavailable& absent) {
    result["note"] = absent.what();
    result["verdict"] = "not run";
  } catch (const std::exception& failure) {
    result["note"] = failure.what();
    result["verdict"] = "failed";
  }
  return result;
}

// Less is worse. A size without a ratio must not let the others pass for the whole row.
double standing(const Json& result) {
  if (result.contains("ratio")) {
    return result["ratio"]["median"].get<double>();
  }
  return result["verdict"] == "failed" ? -1 : 0;
}

Json run_sizes(const Row& row, const Sizes& sizes) {
  std::vector<Json> results;
  for (const Size& size : sizes) {
    results.push_back({{"size", size.label}});
    results.back().update(run_measure(row, size.measure));
  }
  Json worst = *std::ranges::min_element(results, {}, standing);
  worst["sizes"] = results;
  return worst;
}

std::string full_name(const Row& row) {
  const Sizes* sizes = std::get_if<Sizes>(&row.measure);
  return sizes == nullptr
             ? row.name
             : fmt::format("{}, {} to {}", row.name, sizes->front().label, sizes->back().label);
}

Json run_row(const Row& row) {
  Json result = {{"name", full_name(row)}, {"peer", row.peer}, {"unit", row.unit.name}};
  if (row.target != no_target) {
    result["target"] = row.target;
  }
  const double seconds = time_calls(1, [&] {
    const Sizes* sizes = std::get_if<Sizes>(&row.measure);
    result.update(sizes != nullptr ? run_sizes(row, *sizes)
                                   : run_measure(row, std::get<Measure>(row.measure)));
  });
  result["seconds"] = seconds;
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

struct TitledRow {
  std::string title;
  Row row;
};

bool mentions(const std::string& title, const std::string& text) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return text.empty() || !std::ranges::search(title, text, {}, lower, lower).empty();
}

std::vector<TitledRow> select_rows(const std::vector<std::string>& texts) {
  const std::vector<std::pair<const char*, Rows>> groups{
      {"calls", call_rows()},
      {"allocator", allocator_rows()},
      {"kernels", kernel_rows()},
      {"modules", module_rows()},
      {"copies", copy_rows()},
      {"handoffs", handoff_rows()},
      {"backlog", backlog_rows()},
      {"host", host_rows()},
      {"cpu kernels", cpu_kernel_rows()},
      {"memory", memory_rows()},
      {"collectives", all_reduce_rows()},
      {"gemm", gemm_rows()},
      {"opencl", opencl_rows()},
  };
  std::vector<TitledRow> rows;
  for (const auto& [group, members] : groups) {
    for (const Row& row : members) {
      rows.push_back({fmt::format("{}: {}", group, full_name(row)), row});
    }
  }
  for (const std::string& text : texts) {
    if (std::ranges::none_of(rows, [&](const auto& row) { return mentions(row.title, text); })) {
      throw std::runtime_error(
          fmt::format("no row has \"{}\" in its title. --list shows them all", text));
    }
  }
  std::erase_if(rows, [&](const TitledRow& row) {
    return !texts.empty() &&
           std::ranges::none_of(texts, [&](const auto& text) { return mentions(row.title, text); });
  });
  return rows;
}

void print_title(std::FILE* file, const TitledRow& titled) {
  const std::string& peer = titled.row.peer;
  fmt::print(file, "{}{}{}\n", titled.title, peer.empty() ? "" : ", beside ", peer);
}

int run_rows(const std::vector<TitledRow>& rows) {
#ifndef __OPTIMIZE__
  throw std::runtime_error("this build is not optimized: run scripts/bench -Dbuildtype=release");
#endif
  const ScratchCache cache;
  Json results = Json::array();
  bool has_failed = false;
  for (const TitledRow& titled : rows) {
    print_title(stderr, titled);
    results.push_back(run_row(titled.row));
    has_failed = has_failed || results.back()["verdict"] == "failed";
  }
  const Json report = {{"machine", describe_machine()}, {"rows", results}};
  fmt::print("{}\n", report.dump(1, ' ', false, Json::error_handler_t::replace));
  return has_failed ? 1 : 0;
}

int run_program(std::vector<std::string> texts) {
  const bool only_lists = std::erase(texts, "--list") > 0;
  const std::vector<TitledRow> rows = select_rows(texts);
  if (!only_lists) {
    return run_rows(rows);
  }
  for (const TitledRow& titled : rows) {
    print_title(stdout, titled);
  }
  return 0;
}

}  // namespace
}  // namespace plugpu::bench

int main(int argc, char** argv) try {
  return plugpu::bench::run_program({argv + 1, argv + argc});
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
