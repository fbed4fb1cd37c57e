// A program's own kernels on a GPU: typed launches, and loading bundles.

#include <array>

#include "peers/cuda.hpp"
#include "rows.hpp"

namespace plugpu::bench {
namespace {

// As many instantiations of one small kernel.
KernelSource source_of(std::size_t kernels) {
  KernelSource source{.text = R"(
    template <int N> __global__ void axpy(float* y, float a, const float* x, size_t n) {
      if (threadIdx.x < n) y[threadIdx.x] += N * a * x[threadIdx.x];
    })"};
  for (std::size_t index = 1; index <= kernels; ++index) {
    source.kernels.push_back("axpy<" + std::to_string(index) + '>');
  }
  return source;
}

Samples measure_typed_launch() {
  const OnGpu gpu;
  const Module module = Module::compile(gpu.device, source_of(1));
  const auto axpy = module.kernel<void(float*, float, const float*, std::size_t)>("axpy<1>");
  auto y = Buffer<float>::zeroed(gpu.device, 1);
  const auto x = Buffer<float>::zeroed(gpu.device, 1);

  float* to = y.data();
  const float* from = x.data();
  float factor = 2;
  std::size_t count = 1;
  std::array<void*, 4> arguments{&to, &factor, &from, &count};
  void* native = axpy.info().native;
  return compare_times(gpu.queued([&] { axpy.launch({}, y, 2, x, 1); }),
                       cuda_loop([&](Cuda& peer) { peer.launch(native, arguments.data()); }));
}

// Only the loads are timed. `load` adds a module to those that `unload_all` unloads.
Loop load_loop(auto load, auto unload_all) {
  return [=](std::uint64_t count) {
    constexpr std::uint64_t most_loaded = 8;
    double seconds = 0;
    for (std::uint64_t done = 0; done < count; done += most_loaded) {
      seconds += time_calls(std::min(most_loaded, count - done), load);
      unload_all();
    }
    return seconds;
  };
}

Samples measure_bundle_load(std::size_t kernels) {
  const OnGpu gpu;
  const KernelSource source = source_of(kernels);
  const std::string target = gpu.device.info().target;
  const std::vector<std::byte> bundle =
      Bundle::build(source, {target, "compute_75", "source"}).bytes;
  const std::vector<std::byte> alone = Bundle::build(source, {target}).bytes;
  const std::string_view bytes(reinterpret_cast<const char*>(alone.data()), alone.size());
  const std::string cubin(bytes.substr(bytes.find("\177ELF")));
  std::vector<Module> ours;
  return compare_times(load_loop([&] { ours.push_back(Module::load(gpu.device, bundle)); },
                                 [&] {
                                   ours.clear();
                                   gpu.device.synchronize();
                                 }),
                       load_loop([&] { cuda().load(cubin.data()); }, [] { cuda().unload_all(); }));
}

}  // namespace

Rows module_rows() {
  constexpr Target load_target = 0.9;
  constexpr std::size_t most_kernels = 256;
  const auto label = [](std::size_t kernels) { return std::to_string(kernels) + " kernels"; };
  return {
      {"Typed launch, four arguments", "cuLaunchKernel", microseconds, on_a_par,
       measure_typed_launch},
      {"Load a bundle of three targets", "cuModuleLoadData", microseconds, load_target,
       by_size(4, most_kernels, label, measure_bundle_load)},
  };
}

}  // namespace plugpu::bench
