#include "bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <plugpu/plugpu.hpp>

#include "conformance/language.hpp"
#include "exit_code.hpp"
#include "json_output.hpp"
#include "text/printable.hpp"
#include "text/table.hpp"
#include "text/units.hpp"

namespace plugpu::command {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::uint64_t usual_bench_bytes = std::uint64_t{256} << 20;
constexpr std::uint64_t share_of_free_memory =
    8;  // Four arrays, which on the CPU share one memory.
constexpr std::size_t fewest_samples = 3;
constexpr std::size_t most_samples = 10000;
constexpr int calls_per_batch = 100;  // Hides the clock's cost, and fits a driver's queue.
constexpr double giga = 1e9;
constexpr double microseconds_per_second = 1e6;

// One row of the report.
struct Trial {
  const char* id;
  const char* title;
  const char* unit;
  std::function<double()> sample;
};

class Workbench {
 public:
  Workbench(Device device, std::size_t count)
      : stream_(device),
        on_stream_(stream_),
        first_(Buffer<float>::zeroed(device, count)),
        second_(Buffer<float>::zeroed(device, count)),
        pinned_(device, count),
        pageable_(count, 1.0F),
        event_(device) {
    std::fill(pinned_.begin(), pinned_.end(), 1.0F);
    prepare_launch(device);
  }

  std::vector<Trial> trials() {
    return {
        bandwidth("copy_pinned_to_device", "Copy pinned to device", [&] { copy(first_, pinned_); }),
        bandwidth("copy_device_to_pinned", "Copy device to pinned", [&] { copy(pinned_, first_); }),
        bandwidth("copy_host_to_device", "Copy pageable to device",
                  [&] { copy(first_, pageable_); }),
        bandwidth("copy_device_to_host", "Copy device to pageable",
                  [&] { copy(pageable_, first_); }),
        bandwidth("copy_within_device", "Copy within the device", [&] { copy(second_, first_); }),
        bandwidth("fill", "Fill", [&] { fill(first_, 1.0F); }),
        bandwidth("norm", "Norm", [&] { norm(first_); }),
        rate("random_uniform", "Uniform floats", [&] { generator_.uniform(first_); }),
        rate("random_normal", "Normal floats", [&] { generator_.normal(first_); }),
        latency("launch", kernel_ ? "Launch an empty kernel" : "Launch a fill of one element",
                [&] { launch(); }),
        latency("launch_and_synchronize", "Launch and synchronize",
                [&] {
                  launch();
                  stream_.synchronize();
                }),
        latency("synchronize_idle", "Synchronize an idle stream", [&] { stream_.synchronize(); }),
        latency("record_event", "Record an event", [&] { event_.record(stream_); }),
    };
  }

 private:
  void prepare_launch(Device device) {
    try {
      module_ =
          Module::compile(device, conformance::language_of(device) == conformance::Language::opencl
                                      ? "__kernel void plugpu_bench_empty() {}"
                                      : R"(extern "C" __global__ void plugpu_bench_empty() {})");
      kernel_ = module_.kernel("plugpu_bench_empty");
      kernel_.launch({});
    } catch (const Error&) {
      kernel_ = {};  // The device runs no such kernel. The row's title says what stands in.
    }
  }

  void launch() {
    if (kernel_) {
      kernel_.launch({});
    } else {
      fill(first_.view(0, 1), 1.0F);
    }
  }

  // From an idle stream until `work` returns.
  double seconds_of(const std::function<void()>& work) {
    stream_.synchronize();
    const auto start = std::chrono::steady_clock::now();
    work();
    return Seconds(std::chrono::steady_clock::now() - start).count();
  }

  std::function<double()> billions_a_second(std::size_t amount, const std::function<void()>& work) {
    return [this, amount, work] {
      return static_cast<double>(amount) / giga / seconds_of([&] {
               work();
               stream_.synchronize();
             });
    };
  }

  Trial bandwidth(const char* id, const char* title, const std::function<void()>& work) {
    return {id, title, "GB/s", billions_a_second(first_.size_bytes(), work)};
  }

  Trial rate(const char* id, const char* title, const std::function<void()>& work) {
    return {id, title, "Gvalues/s", billions_a_second(first_.size(), work)};
  }

  Trial latency(const char* id, const char* title, const std::function<void()>& call) {
    const auto batch = [call] {
      for (int round = 0; round < calls_per_batch; ++round) {
        call();
      }
    };
    return {id, title, "us", [this, batch] {
              return seconds_of(batch) * microseconds_per_second / calls_per_batch;
            }};
  }

  Stream stream_;
  StreamGuard on_stream_;
  Buffer<float> first_;
  Buffer<float> second_;
  PinnedBuffer<float> pinned_;
  std::vector<float> pageable_;
  Event event_;
  Generator generator_{0};
  Module module_;
  Kernel kernel_;
};

Measurement measure(const Trial& trial, Seconds budget) {
  Measurement measurement;
  measurement.id = trial.id;
  measurement.title = trial.title;
  measurement.unit = trial.unit;
  std::vector<double> figures;
  try {
    trial.sample();  // The first loads kernels, starts threads and touches pages.
    const auto end = std::chrono::steady_clock::now() + budget;
    while (figures.size() < fewest_samples ||
           (figures.size() < most_samples && std::chrono::steady_clock::now() < end)) {
      figures.push_back(trial.sample());
    }
  } catch (const Error& error) {
    measurement.error = error.what();
    return measurement;
  }
  std::sort(figures.begin(), figures.end());
  measurement.median = figures[figures.size() / 2];
  measurement.lowest = figures.front();
  measurement.highest = figures.back();
  measurement.samples = figures.size();
  return measurement;
}

Device device_to_measure(const BenchOptions& options) {
  try {
    return options.device.empty() ? default_device() : Device::parse(options.device);
  } catch (const Error& error) {
    throw Stop(ExitCode::no_device, error.what());
  }
}

BenchResults measure_all(const BenchOptions& options) {
  const Device device = device_to_measure(options);
  const std::uint64_t cap = device.info().max_allocation;
  const std::uint64_t bytes =
      options.bytes != 0
          ? options.bytes
          : std::min({usual_bench_bytes, device.memory_info().free / share_of_free_memory,
                      cap != 0 ? cap : usual_bench_bytes});
  const std::size_t count = std::max<std::size_t>(bytes / sizeof(float), 1);
  BenchResults results{.device = device.to_string(),
                       .device_name = device.name(),
                       .bytes = count * sizeof(float),
                       .measurements = {}};
  show_progress(0, 1, "allocating");
  Workbench workbench(device, count);
  const std::vector<Trial> trials = workbench.trials();
  for (const Trial& trial : trials) {
    show_progress(results.measurements.size(), trials.size(), trial.title);
    results.measurements.push_back(measure(trial, Seconds(options.seconds_each)));
  }
  return results;
}

std::string bench_text(const BenchResults& results) {
  constexpr Table::Align right = Table::Align::right;
  Table table({{"WORK"}, {"MEDIAN", right}, {"UNIT"}, {"LOWEST", right}, {"HIGHEST", right}});
  for (const Measurement& row : results.measurements) {
    if (row.error.empty()) {
      table.add_row({{row.title},
                     {figure_text(row.median), Style::strong},
                     {row.unit},
                     {figure_text(row.lowest), Style::faint},
                     {figure_text(row.highest), Style::faint}});
    } else {
      table.add_row({{row.title}, {"failed", Style::bad}, {}, {}, {}});
      table.add_note(row.error);
    }
  }
  return fmt::format("{} ({}), arrays of {}\n\n{}", styled(results.device, Style::strong),
                     printable(results.device_name), size_text(results.bytes), table.render());
}

}  // namespace

void run_bench(const BenchOptions& options, Format format) {
  const BenchResults results = measure_all(options);
  print(format == Format::json ? json_document(results) : bench_text(results));
  for (const Measurement& measurement : results.measurements) {
    if (!measurement.error.empty()) {
      throw Stop(ExitCode::failure, measurement.title + " failed: " + measurement.error);
    }
  }
}

}  // namespace plugpu::command
