#pragma once

// PyTorch's side of each row. A function that takes a count is a Loop.

#include <cstddef>
#include <cstdint>

namespace plugpu::bench {

class TorchCuda {
 public:
  virtual ~TorchCuda() = default;

  virtual double device_guard(std::uint64_t count) = 0;
  virtual double stream_guard(std::uint64_t count) = 0;
  virtual double current_stream(std::uint64_t count) = 0;
  virtual double record_event(std::uint64_t count) = 0;
  virtual double fresh_event(std::uint64_t count) = 0;
  virtual double allocate(std::size_t size, int threads, std::uint64_t count) = 0;
  virtual double norm(float* values, std::size_t size, std::uint64_t count) = 0;
  virtual double normal_bfloat16(void* values, std::size_t size, std::uint64_t count) = 0;

  // In bytes, for replay_memory_trace.
  virtual double peak_reserved(std::uint32_t seed) = 0;
};

// These throw Unavailable if the build found no PyTorch, or for the first none with CUDA.
TorchCuda& torch_cuda();
double torch_cpu_guard(std::uint64_t count);

// Empty without PyTorch.
const char* torch_version();

}  // namespace plugpu::bench
