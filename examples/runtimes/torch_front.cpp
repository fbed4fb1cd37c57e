// A front like torch::cuda, with no vendor header and no #ifdef. The same binary runs without a
// GPU, and on an AMD one under PLUGPU_ALIAS=cuda=hip.

#include <plugpu/plugpu.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace front::cuda {

plugpu::Backend backend() {
  return plugpu::backend("cuda");
}

std::size_t device_count() {
  return static_cast<std::size_t>(backend().device_count());
}

bool is_available() {
  return backend().is_available();
}

bool cudnn_is_available() {
  return plugpu::library_is_available(backend(), plugpu::Library::dnn);
}

void manual_seed(std::uint64_t seed) {
  backend().manual_seed(seed);
}

void manual_seed_all(std::uint64_t seed) {
  backend().manual_seed_all(seed);
}

constexpr int current_device = -1;

void synchronize(int index = current_device) {
  if (index == current_device) {
    backend().synchronize();
  } else {
    backend().synchronize(index);
  }
}

}  // namespace front::cuda

namespace {

float first_draw(plugpu::Device device) {
  plugpu::Buffer<float> value(device, 1);
  device.default_generator().uniform(value);
  return value.to_vector().front();
}

}  // namespace

int main() try {
  namespace cuda = front::cuda;
  std::cout << std::boolalpha << "available: " << cuda::is_available() << '\n'
            << "devices: " << cuda::device_count() << '\n'
            << "cudnn: " << cuda::cudnn_is_available() << '\n';

  // Without a GPU, seeding does nothing and is no error.
  cuda::manual_seed_all(0);
  cuda::manual_seed(42);
  for (const plugpu::Device device : cuda::backend().devices()) {
    std::cout << device << " draws " << first_draw(device) << '\n';
  }

  try {
    cuda::synchronize();
    std::cout << "synchronized\n";
  } catch (const plugpu::Error& error) {
    std::cout << "cannot synchronize: " << error.what() << '\n';
  }
  return EXIT_SUCCESS;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
