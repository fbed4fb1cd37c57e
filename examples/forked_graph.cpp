// usage: forked_graph [DEVICE]        by default the default device
//
// Captures a step that runs on two streams, and updates its graph for each new step.

#include <plugpu/plugpu.hpp>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) try {
  const plugpu::Device device =
      argc > 1 ? plugpu::Device::parse(argv[1]) : plugpu::default_device();
  const plugpu::StreamView stream = device.per_thread_stream();
  const plugpu::StreamGuard on_stream(stream);

  const plugpu::Stream side(device);
  plugpu::Buffer<float> left(device, 100);
  plugpu::Buffer<float> right(device, 100);
  float value = 1;

  const auto step = [&] {
    side.wait(stream.record());  // fork
    plugpu::fill(left, value);
    const plugpu::StreamGuard on_side(side);
    plugpu::fill(right, 2 * value);
    stream.wait(side.record());  // join
  };
  plugpu::Graph graph = plugpu::Graph::capture(stream, step);
  graph.launch();
  value = 3;
  graph.update(stream, step);
  graph.launch();

  std::cout << "norms: " << plugpu::norm(left) << ' ' << plugpu::norm(right) << '\n';
  return EXIT_SUCCESS;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
