// usage: debug_kernel debug_kernel.cu THREADS [OPTION...]
//
// Runs a kernel on the CPU, where gdb can step through it (-G) and ASan can check it
// (-fsanitize=address). See docs/cpu-kernels.md.

#include <plugpu/plugpu.hpp>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  std::string text;
  if (argc < 3 || !std::getline(std::ifstream(argv[1]), text, '\0')) {
    std::cerr << "usage: debug_kernel debug_kernel.cu THREADS [OPTION...]\n";
    return EXIT_FAILURE;
  }
  const std::string path = argv[1];
  const auto threads = static_cast<std::uint32_t>(std::stoul(argv[2]));
  const std::vector<std::string> options(argv + 3, argv + argc);

  const plugpu::Device cpu = plugpu::Device::parse("cpu");
  const plugpu::KernelSource source{.text = text, .name = path, .options = options};
  const plugpu::Module module = plugpu::Module::compile(cpu, source);

  std::vector<int> numbers(64);
  std::iota(numbers.begin(), numbers.end(), 0);
  auto values = plugpu::Buffer<int>::from(cpu, numbers);
  module.kernel("reverse").launch({.block = {threads}}, values);
  std::cout << "the first value is " << values.to_vector().front() << '\n';
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
