#include <iostream>
#include <plugpu/plugpu.hpp>

#include "kernels.h"

int main() {
  const plugpu::Device device = plugpu::default_device();
  const auto module = plugpu::Module::load(device, kernels);
  plugpu::Buffer<int> out(device, 1);
  module.kernel("answer").launch({}, out);
  std::cout << out.to_vector().front() << '\n';
}
