// Estimates pi on the devices of every MPI rank:
//
//   mpirun -n 4 monte-carlo [POINTS]
//
// The ranks share out one seeded sequence, so the result has the same digits for any number of
// ranks and any mix of backends. The result goes to stdout, and the inventory to stderr.

#include <mpi.h>
#include <plugpu/plugpu.hpp>

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr std::uint64_t seed = 42;
constexpr std::uint64_t default_points = 10'000'000;
constexpr std::uint64_t batch_points = 1 << 20;
constexpr std::uint64_t values_per_point = 2;
constexpr int root = 0;

struct Job {
  int rank = 0;
  int ranks = 0;
};

std::uint64_t parse_points(std::string_view text) {
  std::uint64_t points = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, points).ptr != end || points == 0 ||
      points > UINT64_MAX / values_per_point) {
    throw std::invalid_argument("POINTS must be a positive number, not \"" + std::string(text) +
                                '"');
  }
  return points;
}

plugpu::Device choose_device() {
  if (plugpu::setting("device")) {
    return plugpu::default_device();
  }
  return plugpu::gpus().empty() ? plugpu::device_for_local_rank(plugpu::backend("cpu"))
                                : plugpu::device_for_local_rank();
}

std::string inventory_of(Job job, plugpu::Device chosen) {
  std::string host(MPI_MAX_PROCESSOR_NAME, '\0');
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  host.resize(length);

  std::string text =
      "rank " + std::to_string(job.rank) + " on " + host + " uses " + chosen.to_string() + '\n';
  for (const plugpu::Device device : plugpu::devices()) {
    text += "  " + device.to_string() + "  " + device.name() + '\n';
  }
  return text;
}

// Joins the ranks' texts in order, on the root.
std::string gather(Job job, const std::string& text) {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(job.ranks);
  MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, root, MPI_COMM_WORLD);
  std::vector<int> starts(job.ranks);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  MPI_Gatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR,
              root, MPI_COMM_WORLD);
  return joined;
}

// Counts the points of a shard that fall inside the unit circle. A count, unlike a sum of floats,
// adds up to the same total however the points are grouped.
std::uint64_t count_hits(plugpu::Device device, std::uint64_t first, std::uint64_t count) {
  plugpu::Generator generator(seed);
  generator.skip(first * values_per_point);

  plugpu::Buffer<float> buffer(device, std::min(count, batch_points) * values_per_point);
  std::uint64_t hits = 0;
  for (std::uint64_t done = 0; done < count; done += batch_points) {
    const auto batch = buffer.view(0, std::min(count - done, batch_points) * values_per_point);
    generator.uniform(batch);
    const std::vector<float> values = batch.to_vector();
    for (std::size_t at = 0; at < values.size(); at += values_per_point) {
      // The values have 24 bits, so this is exact on any processor.
      const double x = values[at];
      const double y = values[at + 1];
      hits += x * x + y * y < 1 ? 1 : 0;
    }
  }
  return hits;
}

void run(Job job, std::uint64_t points) {
  const plugpu::Device device = choose_device();
  std::fputs(gather(job, inventory_of(job, device)).c_str(), stderr);

  const auto first_point_of = [&](std::uint64_t rank) {
    return points / job.ranks * rank + std::min(rank, points % job.ranks);
  };
  const std::uint64_t first = first_point_of(job.rank);
  const std::uint64_t own_hits = count_hits(device, first, first_point_of(job.rank + 1) - first);

  std::uint64_t hits = 0;
  MPI_Reduce(&own_hits, &hits, 1, MPI_UINT64_T, MPI_SUM, root, MPI_COMM_WORLD);
  if (job.rank == root) {
    std::printf("%" PRIu64 " of %" PRIu64 " points are inside: pi is about %.9f\n", hits, points,
                4 * static_cast<double>(hits) / static_cast<double>(points));
  }
}

}  // namespace

int main(int argc, char** argv) {
  // plugpu has threads of its own, which make no MPI call.
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  Job job;
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
  try {
    run(job, argc > 1 ? parse_points(argv[1]) : default_points);
  } catch (const std::exception& error) {
    // The other ranks would wait for this one for ever.
    std::fprintf(stderr, "rank %d: %s\n", job.rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  MPI_Finalize();
}
