#pragma once

// What is measured, against what, and how well it should do.

#include <cstddef>
#include <plugpu/plugpu.hpp>
#include <string>
#include <variant>
#include <vector>

#include "sampling.hpp"
#include "sizes.hpp"

namespace plugpu::bench {

// How a cost is shown: as `scale * cost`, or for a rate as `scale / cost`.
struct Unit {
  enum class Kind { cost, rate };

  const char* name;
  double scale;
  Kind kind = Kind::cost;
};

inline constexpr Unit nanoseconds{"ns", 1e9};
inline constexpr Unit microseconds{"µs", 1e6};
inline constexpr Unit milliseconds{"ms", 1e3};
inline constexpr Unit kilobytes{"KB", 1e-3};
inline constexpr Unit mebibytes{"MiB", 1.0 / mib};

constexpr Unit throughput_of(std::size_t bytes_per_call) {
  return {"GB/s", static_cast<double>(bytes_per_call) / 1e9, Unit::Kind::rate};
}

// The least ratio of the peer's cost to ours that counts as met.
using Target = double;
inline constexpr Target no_target = 0;
inline constexpr Target on_a_par = 0.95;

constexpr Target at_most_times_its_cost(double factor) {
  return 1 / factor;
}

struct Row {
  std::string name;
  std::string peer;
  Unit unit;
  Target target;
  // With several sizes, the row's result is that of its worst.
  std::variant<Measure, Sizes> measure;
};

using Rows = std::vector<Row>;

Rows call_rows();
Rows allocator_rows();
Rows memory_rows();
Rows kernel_rows();
Rows gemm_rows();
Rows module_rows();
Rows copy_rows();
Rows handoff_rows();
Rows all_reduce_rows();
Rows backlog_rows();
Rows host_rows();
Rows opencl_rows();
Rows cpu_kernel_rows();

inline Device first_device_of(const char* name) {
  const Backend wanted = backend(name);
  if (!wanted.is_available()) {
    throw Unavailable(std::string("no ") + name + " device: " + wanted.why_unavailable());
  }
  return wanted.device(0);
}

// A stream of the row's own on the first CUDA device, current while the row runs.
struct OnGpu {
  Device device = first_device_of("cuda");
  Stream stream{device};
  StreamGuard guard{stream};

  template <class Work>
  Loop queued(Work work) const {
    return loop_of(work, [this] { stream.synchronize(); });
  }
};

}  // namespace plugpu::bench
