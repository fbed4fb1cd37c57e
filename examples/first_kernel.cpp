// Runs one kernel source on every device of this machine that compiles CUDA C++.

#include <plugpu/plugpu.hpp>

#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

constexpr const char* source = R"(
#include <plugpu/kernel.cuh>
__global__ void axpy(float* y, float a, const float* x, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

std::vector<float> run_on(plugpu::Device device, size_t n) {
  plugpu::Buffer<float> x(device, n);
  plugpu::Generator(42).uniform(x);  // the same bits on every backend
  auto y = plugpu::Buffer<float>::zeroed(device, n);

  const auto module = plugpu::Module::compile(device, source);  // for NVIDIA, AMD or the CPU
  const auto axpy = module.kernel<void(float*, float, const float*, size_t)>("axpy");
  axpy.launch(device.launch_shape(n), y, 2, x, n);
  return y.to_vector();  // waits
}

bool is_right_on(plugpu::Device device, const std::vector<float>& expected) try {
  const bool is_right = run_on(device, expected.size()) == expected;
  std::cout << device << (is_right ? "  right  " : "  WRONG  ") << device.name() << '\n';
  return is_right;
} catch (const plugpu::Error& error) {
  const bool lacks_compiler = error.status() == plugpu::Status::unsupported;
  std::cout << device << (lacks_compiler ? "  left out: " : "  FAILED: ") << error.what() << '\n';
  return lacks_compiler;
}

}  // namespace

int main() try {
  constexpr size_t n = 1'000'000;
  std::vector<float> expected(n);
  plugpu::Generator(42).uniform(expected);
  for (float& value : expected) {
    value *= 2;
  }

  std::cout << "One kernel source, compiled for each device and run on " << n << " values:\n";
  bool all_right = true;
  for (const plugpu::Device device : plugpu::devices()) {
    if (std::string_view(device.info().languages).find("cuda") != std::string_view::npos) {
      all_right = is_right_on(device, expected) && all_right;
    }
  }
  return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
