#include <plugpu/abi/ext/compiler.h>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/samples.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

constexpr const char* listed_name = "plugpu_check_times<unsigned, 3>";
constexpr const char* listed_source = R"(
#include <plugpu/kernel.cuh>
#include <check/base.cuh>
// Listed as plugpu_check_times<unsigned, 3>.
template <class T, int N>
__global__ void __launch_bounds__(64) plugpu_check_times(T* out, T add) {
  *out = check::base * N + add;
})";

CONFORMANCE_CASE(kernels, "a bundle gives its listed template, its variable and its limits") {
  subject.require(PLUGPU_EXT_COMPILER);
  const Device device = subject.device;
  const DeviceInfo info = device.info();
  Module module;
  TypedKernel<void(Word*, Word)> kernel;
  BufferView<Word> base;
  skip_if_unsupported([&] {
    const KernelSource source{
        .text = listed_source,
        .headers = {{"check/base.cuh", "namespace check { __device__ unsigned base = 1; }"}},
        .kernels = {listed_name}};
    module = Module::load(device, Bundle::build(source, {info.target}).bytes);
    kernel = module.kernel<void(Word*, Word)>(listed_name);
    base = module.variable<Word>("check::base");
  });
  constexpr Word base_value = 10;
  Buffer<Word> out(device, 1);
  fill(base, base_value);
  kernel.launch({}, out, 2);
  expect_same(out.to_vector(), Words{3 * base_value + 2}, "a kernel that reads a variable");

  constexpr unsigned bound = 64;
  const std::uint32_t most_threads = kernel.info().max_threads_per_block;
  expect(most_threads == bound, "a kernel for {} threads takes {}", bound, most_threads);
  skip_if_unsupported([&] { expect(kernel.occupancy(bound) > 0, "its occupancy is 0"); });
}

}  // namespace
}  // namespace plugpu::conformance
