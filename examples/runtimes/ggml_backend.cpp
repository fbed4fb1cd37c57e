// usage: ggml_backend [DEVICE]        by default the first GPU, or else the CPU
//
// What ggml's CUDA backend does with a model: it uploads tensors from a pinned file on the thread's
// own stream, and replays a graph that is updated as the sequence grows.

#include <plugpu/plugpu.hpp>

#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

using plugpu::BFloat16;
using plugpu::MatrixBatch;
using plugpu::MatrixView;

constexpr std::size_t heads = 2;
constexpr std::size_t head_size = 8;
constexpr std::size_t width = heads * head_size;
constexpr std::size_t tokens = 3;

// For each token a key and then a value. Every element of token t's key is t + 1.
std::vector<BFloat16> make_file() {
  std::vector<BFloat16> file;
  for (std::size_t token = 0; token < tokens; ++token) {
    file.insert(file.end(), width, token + 1);
    file.insert(file.end(), width, -1);
  }
  return file;
}

plugpu::Buffer<BFloat16> upload_keys(plugpu::Device device, const std::vector<BFloat16>& file) {
  const plugpu::PinnedRange pinned(device, file);
  const plugpu::StreamGuard on_own_stream(device.per_thread_stream());
  plugpu::Buffer<BFloat16> keys(device, tokens * width);
  plugpu::copy(MatrixView(keys, tokens, width), MatrixView(file, tokens, width, 2 * width));
  device.per_thread_stream().synchronize();
  return keys;
}

void decode(plugpu::Device device) {
  const plugpu::Buffer<BFloat16> keys = upload_keys(device, make_file());
  const plugpu::Stream stream(device);
  const plugpu::StreamGuard on_stream(stream);
  const auto query = plugpu::Buffer<BFloat16>::from(device, std::vector<BFloat16>(width, 0.5F));
  auto scores = plugpu::Buffer<float>::zeroed(device, heads * tokens);

  std::size_t length = 1;
  const auto attend = [&] {
    // A head is some columns of the keys, so its matrix begins `head_size` after the one before.
    const MatrixView first_keys(keys, length, head_size, width);
    plugpu::gemm(MatrixBatch(MatrixView(scores, 1, length), heads, tokens),
                 MatrixBatch(MatrixView(query, 1, head_size), heads),
                 MatrixBatch(first_keys.transposed(), heads, head_size));
  };
  attend();  // ROCm can make no BLAS handle during a capture.
  plugpu::Graph graph = plugpu::Graph::capture(stream, attend);
  for (length = 2; length <= tokens; ++length) {
    graph.update(stream, attend);
    graph.launch();
    std::cout << "scores of " << length << " tokens:";
    for (const float score : scores.to_vector()) {
      std::cout << ' ' << score;
    }
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  decode(argc > 1 ? plugpu::Device::parse(argv[1]) : plugpu::default_device());
  return EXIT_SUCCESS;
} catch (const plugpu::Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
