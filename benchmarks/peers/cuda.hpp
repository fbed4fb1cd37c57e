#pragma once

// NVIDIA's side of each row, on device 0 and a non-blocking stream of its own.

#include <plugpu/abi/types.h>

#include <cstddef>

#include "sampling.hpp"

namespace plugpu::bench {

inline constexpr const char* empty_kernel_name = "empty";
inline constexpr char empty_kernel_ptx[] = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry empty() { ret; }
)";

// `count` square matrices, one after the other, in each of the three.
struct SquareProducts {
  plugpu_type type;
  int side;
  int count;
  const void* a;
  const void* b;
  void* c;
};

class Cuda {
 public:
  virtual ~Cuda() = default;

  // Each of these only queues its work.
  virtual void launch_empty_kernel() = 0;
  virtual void launch(void* kernel, void** arguments) = 0;  // One thread.
  virtual void uniform(float* values, std::size_t count) = 0;
  virtual void normal(float* values, std::size_t count) = 0;
  virtual void gemm(const SquareProducts& products) = 0;
  virtual void memset(void* memory, std::size_t size) = 0;
  virtual void copy_async(void* destination, const void* source, std::size_t size) = 0;
  virtual void copy_rows_async(void* destination, std::size_t destination_stride,
                               const void* source, std::size_t source_stride, std::size_t row_size,
                               std::size_t rows) = 0;

  virtual void copy(void* destination, const void* source, std::size_t size) = 0;
  virtual void load(const void* image) = 0;
  virtual void unload_all() = 0;
  virtual float norm(const float* values, std::size_t count) = 0;
  virtual void synchronize() = 0;
};

// Throws Unavailable if the build found no CUDA Toolkit.
Cuda& cuda();

// A loop of `work(cuda())` that waits at its end.
template <class Work>
Loop cuda_loop(Work work) {
  return [work](std::uint64_t count) {
    Cuda& peer = cuda();
    return time_calls(
        count, [&] { work(peer); }, [&] { peer.synchronize(); });
  };
}

}  // namespace plugpu::bench
