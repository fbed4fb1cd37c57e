// usage: with_nccl
//
// NCCL's all-reduce on plugpu's buffers and streams, over every CUDA device. It links NCCL, which
// plugpu itself never needs.

#include <nccl.h>
#include <plugpu/plugpu.hpp>

#include <cstdlib>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace {

void check_nccl(ncclResult_t result) {
  if (result != ncclSuccess) {
    throw std::runtime_error(ncclGetErrorString(result));
  }
}

// Like plugpu::all_reduce, it is queued on the current stream of each member's device.
void nccl_all_reduce(std::vector<plugpu::Buffer<float>>& members,
                     const std::vector<ncclComm_t>& communicators) {
  check_nccl(ncclGroupStart());
  for (std::size_t index = 0; index < members.size(); ++index) {
    plugpu::Buffer<float>& member = members[index];
    const plugpu::StreamView stream = member.device().current_stream();
    member.use_on(stream);  // Its memory is not reused before NCCL is done.
    check_nccl(ncclAllReduce(member.data(), member.data(), member.size(), ncclFloat, ncclSum,
                             communicators[index], stream.native<cudaStream_t>()));
  }
  check_nccl(ncclGroupEnd());
}

}  // namespace

int main() try {
  const plugpu::Backend cuda = plugpu::backend("cuda");
  if (!cuda.is_available()) {
    throw std::runtime_error(cuda.why_unavailable());
  }
  // plugpu numbers the devices as CUDA does, and uses the same contexts.
  std::vector<ncclComm_t> communicators(cuda.device_count());
  check_nccl(ncclCommInitAll(communicators.data(), cuda.device_count(), nullptr));

  std::vector<plugpu::Stream> streams;
  std::vector<plugpu::Buffer<float>> gradients;
  for (int index = 0; index < cuda.device_count(); ++index) {
    streams.emplace_back(cuda.device(index)).make_current();
    plugpu::fill(gradients.emplace_back(cuda.device(index), 1 << 20), 1.5F);
  }
  nccl_all_reduce(gradients, communicators);

  for (const plugpu::Buffer<float>& gradient : gradients) {
    std::cout << gradient.device().to_string() << ": " << gradient.to_vector().back() << '\n';
  }
  for (ncclComm_t communicator : communicators) {
    check_nccl(ncclCommDestroy(communicator));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
