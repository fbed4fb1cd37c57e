// Products of square matrices on a GPU. Both sides work on the same buffers.

#include <algorithm>
#include <random>
#include <vector>

#include "peers/cuda.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

// Random, since the power that a GPU draws, and so its clock, depends on the data.
template <class T>
Buffer<T> random_matrices(Device device, std::size_t size) {
  std::minstd_rand engine;
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<T> some(std::min(size, mib));
  std::ranges::generate(some, [&] { return uniform(engine); });
  Buffer<T> values(device, size);
  for (std::size_t offset = 0; offset < size; offset += some.size()) {
    copy(values.view(offset, some.size()), some);
  }
  return values;
}

template <class T>
Samples measure_products(int side, int count) {
  const OnGpu gpu;
  const auto length = static_cast<std::size_t>(side);
  const std::size_t size = length * length * count;
  Buffer<T> a = random_matrices<T>(gpu.device, size);
  Buffer<T> b = random_matrices<T>(gpu.device, size);
  Buffer<T> c(gpu.device, size);
  gpu.stream.synchronize();
  const auto batch = [&](Buffer<T>& values) {
    return MatrixBatch(MatrixView(values, length, length), count);
  };
  const SquareProducts products{detail::type_of<T>, side, count, a.data(), b.data(), c.data()};
  return compare_times(gpu.queued([&] { gemm(batch(c), batch(a), batch(b)); }),
                       cuda_loop([&](Cuda& peer) { peer.gemm(products); }));
}

// Each has 4 times the elements of the one before.
template <class T>
Sizes by_side() {
  Sizes sizes;
  for (int side = 256; side <= 8192; side *= 2) {
    sizes.push_back({std::to_string(side), [side] { return measure_products<T>(side, 1); }});
  }
  return sizes;
}

template <class T>
Row batch_row(const char* name) {
  return {name, "cuBLAS, strided batched", microseconds, 0.9,
          [] { return measure_products<T>(64, 512); }};
}

}  // namespace

Rows gemm_rows() {
  return {
      {"bfloat16 gemm", "cublasGemmEx", microseconds, on_a_par, by_side<BFloat16>()},
      {"float16 gemm", "cublasGemmEx", microseconds, on_a_par, by_side<Float16>()},
      batch_row<float>("512 float32 products of 64 x 64 x 64"),
      batch_row<BFloat16>("512 bfloat16 products of 64 x 64 x 64"),
  };
}

}  // namespace plugpu::bench
