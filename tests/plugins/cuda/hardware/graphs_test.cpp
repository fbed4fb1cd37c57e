// The per-thread stream and graphs, beside a host's own launches.

#include <atomic>
#include <thread>
#include <vector>

#include "plugins/cuda/hardware/hardware.hpp"

namespace plugpu::test {
namespace {

constexpr std::size_t summed_floats = 1000;

void launch_add(Buffer<float>& values, float addend, cudaStream_t stream) {
  REQUIRE(add_on_device(values.data(), values.size(), addend, stream) == cudaSuccess);
}

TEST_CASE("a thread's launches on cudaStreamPerThread are in order, and hold up no other thread") {
  const Device gpu = real_gpu();
  const StreamGuard on_stream(gpu.per_thread_stream());
  auto values = Buffer<float>::zeroed(gpu, summed_floats);
  const auto small = Buffer<int>::from(gpu, {4});
  PinnedBuffer<int> flag(gpu, 1);
  flag[0] = 1;
  REQUIRE(spin_until_set(flag.data(), cudaStreamPerThread) == cudaSuccess);  // Loads the kernels.
  launch_add(values, 1, cudaStreamPerThread);
  fill(values, 1.0F);
  gpu.synchronize();

  flag[0] = 0;
  REQUIRE(spin_until_set(flag.data(), cudaStreamPerThread) == cudaSuccess);
  fill(values, 2.0F);
  launch_add(values, 3, cudaStreamPerThread);
  std::vector<int> seen;
  std::thread([&] {
    const StreamGuard on_own(gpu.per_thread_stream());
    seen = small.to_vector();
  }).join();
  CHECK(seen == std::vector{4});
  CHECK_FALSE(gpu.per_thread_stream().is_done());
  flag[0] = 1;
  CHECK(values.to_vector() == std::vector(summed_floats, 5.0F));
}

TEST_CASE("thousands of threads launch on cudaStreamPerThread and end, and memory does not grow") {
  constexpr int threads = 2000;
  const Device gpu = real_gpu();
  auto sums = Buffer<float>::zeroed(gpu, summed_floats);
  Event latest = gpu.current_stream().record();
  std::atomic<int> failures{0};
  for (int turn = 0; turn < threads; ++turn) {
    std::thread([&] {
      const StreamView stream = gpu.per_thread_stream();
      const StreamGuard on_stream(stream);
      stream.wait(latest);
      Buffer<float> own(gpu, summed_floats);
      copy(own, sums);
      failures += add_on_device(own.data(), own.size(), 1, cudaStreamPerThread) != cudaSuccess;
      copy(sums, own);
      latest.record(stream);
    }).join();
  }
  latest.synchronize();
  CHECK(failures == 0);
  CHECK(sums.to_vector() == std::vector(summed_floats, float{threads}));
  CHECK(gpu.memory_stats().reserved_bytes <= std::size_t{64} << 20);
}

TEST_CASE("a host's launches are captured on forks, updated in place, and run by the handle") {
  const Device gpu = real_gpu();
  const Stream stream(gpu);
  const Stream fork(gpu);
  const StreamGuard on_stream(stream);
  auto left = Buffer<float>::zeroed(gpu, summed_floats);
  auto right = Buffer<float>::zeroed(gpu, summed_floats);
  float addend = 1;
  const auto add_to_both = [&] {
    fork.wait(stream.record());
    launch_add(left, addend, stream.native<cudaStream_t>());
    launch_add(right, 2 * addend, fork.native<cudaStream_t>());
    stream.wait(fork.record());
  };
  Graph graph = Graph::capture(stream, add_to_both);
  auto* const executable = graph.native<cudaGraphExec_t>();
  graph.launch();
  addend = 10;
  graph.update(stream, add_to_both);
  CHECK(graph.native<cudaGraphExec_t>() == executable);
  CHECK(cudaGraphLaunch(executable, stream.native<cudaStream_t>()) == cudaSuccess);
  CHECK(left.to_vector() == std::vector(summed_floats, 11.0F));
  CHECK(right.to_vector() == std::vector(summed_floats, 22.0F));

  graph.update(stream, [&] { fill(left, 0.0F); });
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("a capture of the per-thread stream survives the first use of kernels and of cuBLAS") {
  constexpr std::size_t side = 64;
  const Device gpu = real_gpu();
  const StreamGuard on_stream(gpu.per_thread_stream());
  const Stream fork(gpu);
  Buffer<float> left(gpu, side * side);
  Buffer<float> right(gpu, side * side);
  const auto square = [&](Buffer<float>& result, float value) {
    Buffer<float> factor(gpu, side * side);
    fill(factor, value);
    gemm(MatrixView(result, side, side), MatrixView(factor, side, side),
         MatrixView(factor, side, side));
  };
  Graph::capture(gpu.per_thread_stream(), [&] {
    fork.wait(gpu.per_thread_stream().record());
    square(left, 2);
    const StreamGuard on_fork(fork);
    square(right, 3);
    gpu.per_thread_stream().wait(fork.record());
  }).launch();
  CHECK(left.to_vector() == std::vector(side * side, 4.0F * side));
  CHECK(right.to_vector() == std::vector(side * side, 9.0F * side));
}

}  // namespace
}  // namespace plugpu::test
