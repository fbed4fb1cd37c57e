#pragma once

#include <plugpu/sdk/combine.hpp>

#include "cuda_hip/arrays.hpp"
#include "cuda_hip/memory.hpp"

namespace plugpu::cuda_hip {

// One kernel reads and writes every operand where it lies: here, on a peer, or in pinned memory.
template <Adapter V>
class Combining {
 public:
  static void combine_prepare(std::int32_t device, std::int32_t peer, plugpu_type type,
                              plugpu_reduction reduction) {
    if (sdk::combined_size(type, reduction) == 0) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "unknown type or reduction");
    }
    if (peer == device) {
      Arrays<V>::load_kernels(device, set_of(kernels::Kernel::combine));
    } else {
      Memory<V>::module_enable_peer_access(device, peer);
    }
  }

  static void combine_run(std::int32_t device, plugpu_native_stream stream,
                          const plugpu_combine_arguments& arguments) {
    static_assert(kernels::most_combined == PLUGPU_COMBINE_MAX_OPERANDS);
    const OnStream<V> scope(device, stream);
    kernels::CombineArguments job{};
    job.count = arguments.count;
    job.type = arguments.type;
    job.reduction = arguments.reduction;
    job.source_count = arguments.source_count;
    job.destination_count = arguments.destination_count;
    std::transform(arguments.sources, arguments.sources + job.source_count, job.sources,
                   address_on_device);
    std::transform(arguments.destinations, arguments.destinations + job.destination_count,
                   job.destinations, address_on_device);
    const std::uint32_t grid =
        kernels::grid_for(job.count, kernels::combine_threads, kernels::max_grid);
    Arrays<V>::launch(device, stream,
                      kernels::Launch<kernels::CombineArguments>{kernels::Kernel::combine, grid,
                                                                 kernels::combine_threads, job});
  }

 private:
  static void* address_on_device(const plugpu_combine_operand& operand) {
    return operand.device == PLUGPU_HOST_INDEX
               ? reinterpret_cast<void*>(mapped_address<V>(operand.memory))
               : operand.memory;
  }
};

}  // namespace plugpu::cuda_hip
