// The C++ API, one topic a function. The manual quotes this file.
//
// It works on the default device, which PLUGPU_DEVICE can name.

#include <plugpu/plugpu.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

namespace {

void first_steps() {
  plugpu::Device device = plugpu::default_device();  // the first GPU, or else the CPU
  plugpu::Stream stream(device);
  plugpu::StreamGuard on_stream(stream);  // this thread's work now goes there

  plugpu::Buffer<float> x(device, 1'000'000);
  plugpu::Generator(42).uniform(x);           // the same bits on every backend
  std::vector<float> values = x.to_vector();  // waits
  std::cout << device.name() << " drew " << values.front() << '\n';
}

void listing() {
  plugpu::Backend cuda = plugpu::backend("cuda");  // never throws
  if (!cuda.is_available()) {
    std::cout << cuda.why_unavailable() << '\n';
  }
  for (plugpu::Device device : plugpu::devices()) {
    std::cout << device << ' ' << device.name() << ", " << device.memory_info().free << " free\n";
  }
}

void guards(plugpu::Device device) {
  plugpu::Stream stream(device);
  {
    plugpu::StreamGuard on_stream(stream);  // sets the device too
    std::cout << "inside the guard: " << (device.current_stream() == stream) << '\n';
  }
  std::cout << "after the guard: " << (device.current_stream() == stream) << '\n';
}

void arrays(plugpu::Device device) {
  auto x = plugpu::Buffer<float>::zeroed(device, 8);
  plugpu::fill(x.view(4, 4), 1.5F);  // offset and count

  std::vector<float> host{2.0F, 6.0F};
  plugpu::copy(x.view(0, 2), host);  // destination first
  std::cout << "norm: " << plugpu::norm(x) << '\n';
}

void random_numbers(plugpu::Device device) {
  plugpu::Buffer<float> x(device, 1000);
  plugpu::Generator generator(42);
  plugpu::Generator replay = generator;
  generator.normal(x);

  std::vector<float> tail(400);
  replay.skip(600);  // any part of a draw can be made alone, anywhere
  replay.normal(tail);
  std::cout << "difference: " << plugpu::rms_difference(x.view(600, 400), tail) << '\n';
}

void two_streams(plugpu::Device device) {
  plugpu::Stream producer(device);
  plugpu::Stream consumer(device);

  plugpu::StreamGuard on_stream(producer);
  plugpu::Buffer<float> x(device, 100);
  plugpu::fill(x, 2.0F);
  consumer.wait(producer.record());  // the host does not wait

  on_stream.set(consumer);
  std::cout << "the consumer sees: " << plugpu::norm(x) << '\n';
}

void two_devices(plugpu::Device device, plugpu::Device other) {
  auto x = plugpu::Buffer<float>::from(device, {3.0F, 4.0F});
  plugpu::Buffer<float> y(other, x.size());
  plugpu::copy(y, x);  // only queued, even from one vendor to another
  std::cout << "after the copy: " << plugpu::norm(y) << '\n';
}

void host_functions(plugpu::Device device) {
  plugpu::StreamView stream = device.current_stream();
  auto x = plugpu::Buffer<int>::from(device, {7, 8, 9});
  plugpu::PinnedBuffer<int> staged(device, x.size());
  plugpu::copy(staged, x);  // pinned memory, so only queued
  stream.enqueue([ready = std::move(staged)] { std::cout << "arrived: " << ready[0] << '\n'; });
  stream.synchronize();
}

void pinning(plugpu::Device device) {
  const std::vector<float> weights(1000, 1.0F);  // or a mapped file
  plugpu::Buffer<float> x(device, weights.size());
  {
    plugpu::PinnedRange pinned(device, weights);
    plugpu::copy(x, weights);  // only queued; the end of the scope waits for it
  }
  std::cout << "weights: " << x.to_vector().back() << '\n';
}

void strided_copies(plugpu::Device device) {
  auto table = plugpu::Buffer<int>::from(device, {1, 2, 3, 4, 5, 6, 7, 8});
  std::vector<int> left(4);
  plugpu::copy(plugpu::MatrixView(left, 2, 2), plugpu::MatrixView(table, 2, 2, 4));  // 1 2 5 6
  std::cout << "the left half ends in " << left.back() << '\n';
}

void matrices(plugpu::Device device) {
  if (!plugpu::library_is_available(device.backend(), plugpu::Library::blas)) {
    return;
  }
  auto a = plugpu::Buffer<float>::from(device, {1, 2, 3, 4, 5, 6});
  plugpu::Buffer<float> c(device, 4);
  plugpu::gemm({c, 2, 2}, {a, 2, 3}, plugpu::MatrixView(a, 2, 3).transposed());
  std::cout << "product: " << c.to_vector().back() << '\n';
}

void errors(plugpu::Device device) {
  try {
    plugpu::Buffer<char> huge(device, SIZE_MAX / 2);
  } catch (const plugpu::Error& error) {
    std::cout << error.status() << ": " << error.what() << '\n';  // out_of_memory: cannot ...
  }
}

void logging() {
  plugpu::set_log_callback([](plugpu::LogLevel level, const char* message) {
    (level == plugpu::LogLevel::error ? std::cerr : std::clog) << message << '\n';
  });
}

}  // namespace

int main() try {
  std::cout << std::boolalpha;
  logging();
  first_steps();
  listing();

  const plugpu::Device device = plugpu::default_device();
  guards(device);
  arrays(device);
  random_numbers(device);
  two_streams(device);
  two_devices(device, plugpu::Device::parse("cpu"));
  host_functions(device);
  pinning(device);
  strided_copies(device);
  matrices(device);
  errors(device);
  return EXIT_SUCCESS;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
