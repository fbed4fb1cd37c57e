// usage: kernel_graph [DEVICE]        by default the first GPU
//
// Compiles one kernel source for whichever vendor the device has, launches it, and then replays
// many launches as one graph.

#include <plugpu/plugpu.hpp>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

constexpr std::uint64_t count = 100'000;
constexpr int launches_in_graph = 10;
constexpr int replays = 5;

constexpr const char* source = R"(
extern "C" __global__ void axpy(float* y, float a, const float* x, unsigned long long n) {
  const unsigned long long threads = 1ULL * gridDim.x * blockDim.x;
  for (auto i = 1ULL * blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads) {
    y[i] += a * x[i];
  }
})";

}  // namespace

int main(int argc, char** argv) try {
  const plugpu::Device device = plugpu::Device::parse(argc > 1 ? argv[1] : "gpu");
  const plugpu::Stream stream(device);
  const plugpu::StreamGuard on_stream(stream);

  plugpu::Buffer<float> x(device, count);
  plugpu::fill(x, 2.0F);
  auto y = plugpu::Buffer<float>::zeroed(device, count);

  const plugpu::Module module = plugpu::Module::compile(device, source);
  const plugpu::Kernel axpy = module.kernel("axpy");
  const plugpu::LaunchShape shape = device.launch_shape(count);
  axpy.launch(shape, y, 0.5F, x, count);

  const plugpu::Graph graph = plugpu::Graph::capture(stream, [&] {
    for (int launch = 0; launch < launches_in_graph; ++launch) {
      axpy.launch(shape, y, 0.5F, x, count);
    }
  });
  for (int replay = 0; replay < replays; ++replay) {
    graph.launch();
  }

  constexpr int launches = 1 + launches_in_graph * replays;
  const double error = plugpu::rms_difference(y, std::vector<float>(count, launches));
  std::cout << device << ": " << launches << " launches, error " << error << '\n';
  return error == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
