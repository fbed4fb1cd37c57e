// The built-in GPU kernels. Both sides work on the same buffer.

#include "peers/cuda.hpp"
#include "peers/torch.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

struct LargeArray {
  OnGpu gpu;
  Buffer<float> values{gpu.device, gib / sizeof(float)};
  Generator generator{0};

  // Random values, since the power that a GPU draws, and so its clock, depends on the data.
  LargeArray() {
    generator.normal(values);
    gpu.stream.synchronize();
  }

  Loop uniform() {
    return gpu.queued([this] { generator.uniform(values); });
  }
  Loop uniform_at_odd_offset() {
    generator.skip(1);
    return uniform();
  }
  Loop normal() {
    return gpu.queued([this] { generator.normal(values); });
  }
  Loop fill() {
    return gpu.queued([this] { plugpu::fill(values, 1.5F); });
  }
  Loop norm() {
    return loop_of([this] { keep(plugpu::norm(values)); });
  }

  Loop curand_uniform() {
    return cuda_loop([this](Cuda& peer) { peer.uniform(values.data(), values.size()); });
  }
  Loop curand_normal() {
    return cuda_loop([this](Cuda& peer) { peer.normal(values.data(), values.size()); });
  }
  Loop memset() {
    return cuda_loop([this](Cuda& peer) { peer.memset(values.data(), gib); });
  }
  Loop cublas_norm() {
    return cuda_loop([this](Cuda& peer) { keep(peer.norm(values.data(), values.size())); });
  }
  Loop torch_norm() {
    return [this](std::uint64_t count) {
      return torch_cuda().norm(values.data(), values.size(), count);
    };
  }
};

using ArrayLoop = Loop (LargeArray::*)();

Row array_row(const char* name, const char* peer, Target target, ArrayLoop ours, ArrayLoop theirs) {
  return {name, peer, throughput_of(gib), target, [ours, theirs] {
            LargeArray array;
            return compare_times((array.*ours)(), (array.*theirs)());
          }};
}

}  // namespace

Rows kernel_rows() {
  using A = LargeArray;
  return {
      array_row("Uniform floats, 1 GiB", "cuRAND Philox", 1, &A::uniform, &A::curand_uniform),
      array_row("Uniform floats, 1 GiB", "cudaMemsetAsync", 0.93, &A::uniform, &A::memset),
      array_row("Uniform floats at an odd offset", "cuRAND Philox", no_target,
                &A::uniform_at_odd_offset, &A::curand_uniform),
      array_row("Normal floats, 1 GiB", "cuRAND Philox", 1.05, &A::normal, &A::curand_normal),
      array_row("Fill, 1 GiB", "cudaMemsetAsync", no_target, &A::fill, &A::memset),
      array_row("L2 norm, 1 GiB", "torch.norm", 1, &A::norm, &A::torch_norm),
      array_row("L2 norm, 1 GiB", "cublasSnrm2", no_target, &A::norm, &A::cublas_norm),
  };
}

}  // namespace plugpu::bench
