// The built-in GPU kernels. Both sides work on the same buffer.

#include "peers/cuda.hpp"
#include "peers/torch.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

struct Array {
  OnGpu gpu;
  Buffer<float> values;
  Generator generator{0};

  // Random values, since the power that a GPU draws, and so its clock, depends on the data.
  explicit Array(std::size_t count) : values(gpu.device, count) {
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
    return cuda_loop([this](Cuda& peer) { peer.memset(values.data(), values.size_bytes()); });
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

using ArrayLoop = Loop (Array::*)();

Samples measure_array(std::size_t count, ArrayLoop ours, ArrayLoop theirs) {
  Array array(count);
  return compare_times((array.*ours)(), (array.*theirs)());
}

Row array_row(const char* name, const char* peer, Target target, ArrayLoop ours, ArrayLoop theirs) {
  return {name, peer, throughput_of(gib), target,
          [ours, theirs] { return measure_array(gib / sizeof(float), ours, theirs); }};
}

Samples measure_normal(std::size_t count) {
  return measure_array(count, &Array::normal, &Array::curand_normal);
}

Samples measure_normal_bfloat16() {
  const OnGpu gpu;
  Buffer<BFloat16> values(gpu.device, gib / sizeof(BFloat16));
  Generator generator(0);
  return compare_times(gpu.queued([&] { generator.normal(values); }), [&](std::uint64_t count) {
    return torch_cuda().normal_bfloat16(values.data(), values.size(), count);
  });
}

}  // namespace

Rows kernel_rows() {
  using A = Array;
  return {
      array_row("Uniform floats, 1 GiB", "cuRAND Philox", on_a_par, &A::uniform,
                &A::curand_uniform),
      array_row("Uniform floats, 1 GiB", "cudaMemsetAsync", on_a_par, &A::uniform, &A::memset),
      array_row("Uniform floats at an odd offset", "cuRAND Philox", no_target,
                &A::uniform_at_odd_offset, &A::curand_uniform),
      array_row("Normal floats, 1 GiB", "cuRAND Philox", 0.98, &A::normal, &A::curand_normal),
      {"Normal floats", "cuRAND Philox", microseconds, 0.97,
       by_size(1U << 10, 1U << 28, power_label, measure_normal)},
      {"Normal bfloat16, 1 GiB", "torch.normal_", throughput_of(gib), 1.0, measure_normal_bfloat16},
      array_row("Fill, 1 GiB", "cudaMemsetAsync", no_target, &A::fill, &A::memset),
      array_row("L2 norm, 1 GiB", "torch.norm", on_a_par, &A::norm, &A::torch_norm),
      array_row("L2 norm, 1 GiB", "cublasSnrm2", no_target, &A::norm, &A::cublas_norm),
  };
}

}  // namespace plugpu::bench
