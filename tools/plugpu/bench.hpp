#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "text/terminal.hpp"

namespace plugpu::command {

struct BenchOptions {
  std::string device;       // Empty for the default one.
  std::uint64_t bytes = 0;  // 0 to choose by the free memory.
  double seconds_each = 0.25;
};

struct Measurement {
  std::string id;
  std::string title;
  std::string unit;
  double median = 0;
  double lowest = 0;
  double highest = 0;
  std::size_t samples = 0;
  std::string error;  // Why there are no figures, if there are none.
};

struct BenchResults {
  std::string device;
  std::string device_name;
  std::uint64_t bytes = 0;
  std::vector<Measurement> measurements;
};

// `plugpu bench`. Throws Stop after the report if a measurement failed.
void run_bench(const BenchOptions& options, Format format);

}  // namespace plugpu::command
