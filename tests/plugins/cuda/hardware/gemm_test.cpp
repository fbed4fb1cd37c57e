// Products large enough for cuBLAS to use tensor cores, to split sums and to need a workspace.

#include <cmath>
#include <string>
#include <vector>

#include "plugins/cuda/hardware/hardware.hpp"

namespace plugpu::test {
namespace {

Device gpu_with_every_type() {
  const Device gpu = real_gpu();
  if (std::stoi(gpu.architecture()) < 80) {
    skip("bfloat16 and TF32 need compute capability 8.0");
  }
  return gpu;
}

struct BatchShape {
  std::size_t count, m, n, k;
};

// Sums of small whole numbers are exact in float32, so every device gives the same result.
template <class T>
struct WholeProducts {
  WholeProducts(Device device, BatchShape its_shape)
      : shape(its_shape),
        a(whole_numbers(device, shape.count * shape.m * shape.k)),
        b(whole_numbers(device, shape.count * shape.n * shape.k)),
        c(Buffer<T>::zeroed(device, shape.count * shape.m * shape.n)) {}

  static Buffer<T> whole_numbers(Device device, std::size_t size) {
    std::vector<T> values(size);
    for (std::size_t index = 0; index < size; ++index) {
      values[index] = static_cast<T>(static_cast<int>(index * index % 1009 % 4) - 1);
    }
    return Buffer<T>::from(device, values);
  }

  void multiply() {
    gemm(MatrixBatch(MatrixView(c, shape.m, shape.n), shape.count),
         MatrixBatch(MatrixView(a, shape.m, shape.k), shape.count),
         MatrixBatch(MatrixView(b, shape.n, shape.k).transposed(), shape.count));
  }

  BatchShape shape;
  Buffer<T> a;
  Buffer<T> b;
  Buffer<T> c;
};

template <class T>
void check_against_the_cpu(Device gpu, BatchShape shape) {
  CAPTURE(shape.count, shape.m, shape.n, shape.k, detail::type_of<T>);
  WholeProducts<T> on_cpu(Device::parse("cpu:0"), shape);
  on_cpu.multiply();
  const std::vector<T> expected = on_cpu.c.to_vector();

  const Stream stream(gpu);
  const StreamGuard on_stream(stream);
  WholeProducts<T> on_gpu(gpu, shape);
  Graph graph = Graph::capture(stream, [&] { on_gpu.multiply(); });
  graph.launch();
  CHECK((on_gpu.c.to_vector() == expected));
  fill(on_gpu.c, static_cast<T>(0));
  on_gpu.multiply();
  CHECK((on_gpu.c.to_vector() == expected));
  fill(on_gpu.c, static_cast<T>(0));
  graph.update(stream, [&] { on_gpu.multiply(); });  // A split sum's graph allocates memory.
  graph.launch();
  CHECK((on_gpu.c.to_vector() == expected));
}

TEST_CASE("large products of each type are the CPU's, in a graph too") {
  const Device gpu = gpu_with_every_type();
  for (const BatchShape shape :
       {BatchShape{1, 512, 768, 1024}, {1, 16, 64, 32768}, {96, 64, 64, 64}, {70'000, 2, 3, 4}}) {
    check_against_the_cpu<BFloat16>(gpu, shape);
    check_against_the_cpu<Float16>(gpu, shape);
    check_against_the_cpu<float>(gpu, shape);
    check_against_the_cpu<double>(gpu, shape);
  }
}

TEST_CASE("a batch uses TF32 when it asks to, and not when only the environment does") {
  set_env("NVIDIA_TF32_OVERRIDE", "1");
  constexpr std::size_t side = 256;
  const Device gpu = gpu_with_every_type();
  std::vector<float> identity(side * side);
  for (std::size_t index = 0; index < side; ++index) {
    identity[index * side + index] = 1;
  }
  const std::vector values(2 * side * side, std::nextafter(1.0F, 2.0F));
  const auto a = Buffer<float>::from(gpu, values);
  const auto b = Buffer<float>::from(gpu, identity);
  Buffer<float> c(gpu, values.size());
  const auto product = [&](GemmPrecision precision) {
    gemm(MatrixBatch(MatrixView(c, side, side), 2), MatrixBatch(MatrixView(a, side, side), 2),
         MatrixView(b, side, side), 1, 0, precision);
    return c.to_vector();
  };
  CHECK((product(GemmPrecision::tf32) == std::vector(values.size(), 1.0F)));
  CHECK((product(GemmPrecision::full) == values));
}

}  // namespace
}  // namespace plugpu::test
