// The peak of reserved memory over traces that were recorded from PyTorch. Both allocators choose
// their mode once in a process, so each replay has its own.

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

struct Trace {
  const char* file;
  const char* options;
  std::size_t room_needed;  // With less, an allocator would empty its cache, or fail.
};

constexpr Trace growing_buffer{"growing_buffer.trace", "", 4 * gib};
constexpr Trace training{"training.trace", "", 32 * gib};
constexpr Trace decoding{"decoding.trace", "", 4 * gib};
constexpr Trace captured_layers{"layers.trace", "--captured", gib};

constexpr const char* our_default = "-u PLUGPU_GROWABLE";
constexpr const char* our_growable = "PLUGPU_GROWABLE=on";
constexpr const char* their_default = "-u PYTORCH_CUDA_ALLOC_CONF";
constexpr const char* their_expandable = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";

// In bytes, from the last line that a replaying program prints.
double peak_reserved_by(const std::string& command) {
  const std::string output = output_of_command(command);
  const auto result = nlohmann::json::parse(output.substr(output.rfind("\n{") + 1));
  return result.at("peak_reserved_mib").get<double>() * mib;
}

bool python_has_torch_with_cuda() {
  static const int status =  // NOLINTNEXTLINE(cert-env33-c)
      std::system("python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null");
  return status == 0;
}

// One sample a side, since a replay gives the same peak every time.
Samples measure_peaks(const Trace& trace, const char* our_mode, const char* their_mode) {
  const Device device = first_device_of("cuda");
  device.trim();
  if (device.memory_info().free < trace.room_needed) {
    throw Unavailable(fmt::format("it needs {} MiB of free GPU memory", trace.room_needed / mib));
  }
  const std::string arguments =
      fmt::format("'{}/traces/{}' {}", PLUGPU_BENCH_SOURCES, trace.file, trace.options);
  Samples samples;
  samples.ours = {peak_reserved_by(
      fmt::format("env {} '{}' cuda:0 {}", our_mode, PLUGPU_BENCH_REPLAY, arguments))};
  if (!python_has_torch_with_cuda()) {
    samples.note = "no PyTorch that sees a CUDA device is installed";
    return samples;
  }
  samples.peer = {peak_reserved_by(
      fmt::format("env -u PYTORCH_ALLOC_CONF {} python3 '{}/peers/torch_replay.py' {}", their_mode,
                  PLUGPU_BENCH_SOURCES, arguments))};
  return samples;
}

Measure peaks(const Trace& trace, const char* our_mode, const char* their_mode) {
  return [=] { return measure_peaks(trace, our_mode, their_mode); };
}

}  // namespace

Rows memory_rows() {
  constexpr const char* torch = "PyTorch";
  constexpr const char* expandable = "PyTorch, expandable_segments";
  return {
      {"Peak reserved, a buffer that grows", expandable, mebibytes, 0.6,
       peaks(growing_buffer, our_default, their_expandable)},
      {"Peak reserved, a buffer that grows, growable", expandable, mebibytes, 1,
       peaks(growing_buffer, our_growable, their_expandable)},
      {"Peak reserved, training", torch, mebibytes, 1, peaks(training, our_default, their_default)},
      {"Peak reserved, training, growable", expandable, mebibytes, 1,
       peaks(training, our_growable, their_expandable)},
      {"Peak reserved, decoding", torch, mebibytes, 1, peaks(decoding, our_default, their_default)},
      {"Peak reserved, decoding, growable", expandable, mebibytes, 1,
       peaks(decoding, our_growable, their_expandable)},
      {"Peak reserved, 200 layers captured", torch, mebibytes, 0.9,
       peaks(captured_layers, our_default, their_default)},
  };
}

}  // namespace plugpu::bench
