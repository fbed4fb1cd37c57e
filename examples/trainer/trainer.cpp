// usage: [mpirun -n RANKS] trainer [DEVICE...]        by default every GPU, or else the CPU
//
// Trains a small network on devices of any vendors at once. Each batch is cut into shards, which
// are dealt out to the ranks and their devices. The shards' gradients are always added in one
// order, so the weights come out the same to the bit, whoever takes part.

#include <plugpu/plugpu.hpp>

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "network.hpp"
#include "ranks.hpp"
#include "trainer_kernels.h"  // `plugpu compile --embed kernels` writes it from kernels.cu.

namespace {

constexpr std::uint64_t seed = 42;
constexpr int usual_shards = 12;
constexpr int steps = 200;
constexpr int steps_per_report = 20;
constexpr float learning_rate = 0.2F;

using Floats = plugpu::Buffer<float>;

// The network on one device. Its methods only queue their work.
class Replica {
 public:
  explicit Replica(plugpu::Device its_device) : device(its_device) {
    plugpu::Generator(seed).normal(weights, 0, 0.2F);  // The same bits on every device.
  }

  void find_gradient(Floats& gradient, plugpu::Generator& data) {
    data.uniform(samples_, -1, 1);
    forward_.launch({.grid = {shard_samples}, .block = {units}}, errors_, weights, samples_);
    backward_.launch({.block = {units}}, gradient, weights, samples_, errors_);
  }

  void descend(const Floats& gradient, float rate) {
    descend_.launch({.block = {weight_count}}, weights, gradient, rate);
  }

  plugpu::Device device;
  Floats weights{device, weight_count};

 private:
  Floats samples_{device, std::size_t{shard_samples} * inputs};
  Floats errors_{device, shard_samples};

  plugpu::Module module_ = plugpu::Module::load(device, kernels);
  plugpu::TypedKernel<void(float*, const float*, const float*)> forward_{module_.kernel("forward")};
  plugpu::TypedKernel<void(float*, const float*, const float*, const float*)> backward_{
      module_.kernel("backward")};
  plugpu::TypedKernel<void(float*, const float*, float)> descend_{module_.kernel("descend")};
};

std::vector<plugpu::Device> choose_devices(std::span<char*> names, const Ranks& ranks) {
  std::vector<plugpu::Device> devices(names.size());
  std::ranges::transform(names, devices.begin(), plugpu::Device::parse);
  if (!devices.empty()) {
    return devices;
  }
  if (plugpu::gpus().empty()) {
    return {plugpu::device_for_local_rank(plugpu::backend("cpu"))};
  }
  return ranks.count > 1 ? std::vector{plugpu::device_for_local_rank()} : plugpu::gpus();
}

// plugpu has no networking, so MPI takes a shard's gradient to the other ranks.
void share_with_ranks(Floats& gradient, int owner, const Ranks& ranks) {
  std::vector<float> values =
      owner == ranks.own ? gradient.to_vector() : std::vector<float>(gradient.size());
  Ranks::broadcast(values, owner);
  plugpu::copy(gradient, values);
}

void report(int step, float loss) {
  const std::string bar(static_cast<std::size_t>(std::min(std::sqrt(loss), 1.0F) * 60), '#');
  std::printf("step %3d  loss %.5f  %s\n", step, static_cast<double>(loss), bar.c_str());
  std::fflush(stdout);
}

void train(std::vector<Replica>& replicas, const Ranks& ranks) {
  const int shards =
      std::max(usual_shards, ranks.count * Ranks::greatest(static_cast<int>(replicas.size())));
  const auto batch_samples = static_cast<float>(shards * shard_samples);
  const auto replica_of = [&](int shard) -> Replica& {
    return replicas[shard / ranks.count % replicas.size()];
  };

  std::vector<Floats> gradients;
  std::vector<plugpu::Generator> data;
  for (int shard = 0; shard < shards; ++shard) {
    gradients.emplace_back(replica_of(shard).device, gradient_size);
    data.emplace_back(seed, 1 + shard);  // Each has a subsequence of its own.
  }

  for (int step = 0; step <= steps; ++step) {
    for (int shard = ranks.own; shard < shards; shard += ranks.count) {
      replica_of(shard).find_gradient(gradients[shard], data[shard]);
    }
    for (int shard = 0; ranks.count > 1 && shard < shards; ++shard) {
      share_with_ranks(gradients[shard], shard % ranks.count, ranks);
    }
    plugpu::all_reduce(gradients);
    for (std::size_t index = 0; index < replicas.size(); ++index) {
      replicas[index].descend(gradients[index * ranks.count], learning_rate / batch_samples);
    }
    if (ranks.own == 0 && step % steps_per_report == 0) {
      report(step, gradients.front().to_vector()[loss_index] / batch_samples);
    }
  }
}

// FNV-1a, over words.
std::uint64_t checksum(const Floats& weights) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const float weight : weights.to_vector()) {
    hash = (hash ^ std::bit_cast<std::uint32_t>(weight)) * 0x100000001B3;
  }
  return hash;
}

}  // namespace

int main(int argc, char** argv) {
  const Ranks ranks;
  try {
    const std::vector<plugpu::Device> devices = choose_devices({argv + 1, argv + argc}, ranks);
    std::vector<plugpu::Stream> streams;
    for (const plugpu::Device device : devices) {
      streams.emplace_back(device).make_current();
    }
    std::vector<Replica> replicas(devices.begin(), devices.end());
    train(replicas, ranks);
    for (const Replica& replica : replicas) {
      std::printf("weights %016" PRIx64 "  rank %d  %-7s %s\n", checksum(replica.weights),
                  ranks.own, replica.device.to_string().c_str(), replica.device.name().c_str());
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rank %d: %s\n", ranks.own, error.what());
    ranks.end_the_others();
    return EXIT_FAILURE;
  }
}
