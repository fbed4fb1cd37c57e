// usage: mpirun -n 3 mpi-all-reduce FLOATS SAMPLES
//
// MPI's all-reduce over a buffer on each of cuda, hip and cpu. The GPUs' go through pinned memory.
// Prints the seconds that one takes, for each sample.

#include <mpi.h>

#include <array>
#include <cstdio>
#include <string>

#include "two_vendors.hpp"

namespace plugpu::bench {
namespace {

void time_all_reduce(int count, int samples) {
  constexpr std::array backends{"cuda", "hip", "cpu"};
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  TwoVendors::load_hip_forwarder();
  const Stream stream(first_device_of(backends.at(rank)));
  const StreamGuard guard(stream);
  const bool is_gpu = stream.device().backend().is_accelerator();
  auto values = Buffer<float>::zeroed(stream.device(), count);
  PinnedBuffer<float> staged(stream.device(), is_gpu ? count : 0);
  stream.synchronize();

  const auto once = [&] {
    if (is_gpu) {
      copy(staged, values);
      stream.synchronize();
    }
    MPI_Allreduce(MPI_IN_PLACE, is_gpu ? staged.data() : values.data(), count, MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
    if (is_gpu) {
      copy(values, staged);
      stream.synchronize();
    }
  };
  const int calls = values.size_bytes() < mib ? 200 : 1;
  for (int sample = -1; sample < samples; ++sample) {  // The first warms up.
    const double seconds = time_calls(calls, once, [] { MPI_Barrier(MPI_COMM_WORLD); });
    if (rank == 0 && sample >= 0) {
      std::printf("%.9f\n", seconds / calls);
    }
  }
}

}  // namespace
}  // namespace plugpu::bench

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  try {
    if (argc != 3) {
      throw std::invalid_argument("usage: mpirun -n 3 mpi-all-reduce FLOATS SAMPLES");
    }
    plugpu::bench::time_all_reduce(std::stoi(argv[1]), std::stoi(argv[2]));
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
