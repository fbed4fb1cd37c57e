// A C++ program that uses the types which version 1.1 added. It needs a backend like cpu.

#include <plugpu/plugpu.hpp>

#include <cstdio>
#include <vector>

#include "expect.hpp"

using namespace plugpu;

namespace {

using Floats = std::vector<float>;

void use_arrays(Device device) {
  const auto a = Buffer<BFloat16>::from(device, {1.0F, 2.0F, 3.0F, 4.0F});
  Buffer<float> c(device, 2);
  gemm(MatrixBatch(MatrixView(c, 1, 1), 2), MatrixBatch(MatrixView(a, 1, 2), 2),
       MatrixView(a, 1, 2).transposed(), 1, 0, GemmPrecision::full);
  Floats host(3);
  const PinnedRange pinned(device, host);
  copy(MatrixView(host, 2, 1, 2), MatrixView(c, 2, 1));
  device.synchronize();
  expect(host == Floats{5, 0, 11}, "the products are wrong");

  std::vector<Buffer<Float16>> members;
  members.push_back(Buffer<Float16>::from(device, {1.0F, 4.0F}));
  members.push_back(Buffer<Float16>::from(device, {3.0F, 2.0F}));
  all_reduce(members, Reduction::maximum);
  expect(norm(members[0]) == 5, "the maximum is wrong");
  const NativeMemory native = c.native();
  expect(native.handle == c.data() && native.offset == 0, "the native memory is wrong");
}

void use_kernels(Device device) {
  const KernelSource source{.text =
                                "#include <plugpu/kernel.cuh>\n"
                                "template <class T> __global__ void set(T* x, T to) { *x = to; }\n",
                            .kernels = {"set<float>"}};
  const Module module = Module::load(device, Bundle::build(source, {"source"}).bytes);
  const TypedKernel<void(float*, float)> set = module.kernel<void(float*, float)>("set<float>");
  const KernelInfo info = set.info();
  expect(info.max_threads_per_block > 0, "the kernel is not described");

  auto x = Buffer<float>::shareable(device, 1);
  const StreamView stream = device.current_stream();
  Graph graph = Graph::capture(stream, [&] { set.launch({}, x, 1); });
  graph.update(stream, [&] { set.launch({}, x, 2); });
  graph.launch();
  expect(x.to_vector() == Floats{2}, "the graph was not updated");
}

}  // namespace

int main(int argc, char** argv) try {
  expect(argc == 2, "usage: program BACKEND");
  const Device device = Device::parse(argv[1]);
  const StreamGuard on_stream(device.per_thread_stream());
  use_arrays(device);
  use_kernels(device);
  std::printf("%s works\n", device.to_string().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
