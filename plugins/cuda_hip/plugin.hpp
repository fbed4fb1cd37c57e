#pragma once

#include <plugpu/sdk/plugin.hpp>
#include <string_view>

#include "cuda_hip/arrays.hpp"
#include "cuda_hip/combining.hpp"
#include "cuda_hip/compilers.hpp"
#include "cuda_hip/counters.hpp"
#include "cuda_hip/devices.hpp"
#include "cuda_hip/diagnosis.hpp"
#include "cuda_hip/events.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"
#include "cuda_hip/graphs.hpp"
#include "cuda_hip/libraries.hpp"
#include "cuda_hip/memory.hpp"
#include "cuda_hip/modules.hpp"
#include "cuda_hip/sharing.hpp"
#include "cuda_hip/streams.hpp"
#include "cuda_hip/virtual_memory.hpp"

namespace plugpu::cuda_hip {

// A whole backend, with every standard extension, over one vendor's adapter.
template <Adapter V>
struct Plugin : Devices<V>,
                Streams<V>,
                Events<V>,
                Memory<V>,
                VirtualMemory<V>,
                Sharing<V>,
                Arrays<V>,
                Combining<V>,
                Counters<V>,
                Graphs<V>,
                Compilers<V>,
                Modules<V>,
                Libraries<V>,
                Diagnosis<V> {
  static constexpr const char* name = V::name;
  static constexpr const char* version = PLUGPU_PLUGIN_VERSION;
  static constexpr std::uint64_t flags = PLUGPU_PLUGIN_ACCELERATOR;
  static constexpr std::int32_t dlpack_device_type = V::dlpack_device_type;

  static const void* extension(std::string_view wanted) noexcept {
    return standard_extension_or_exit_hook<Plugin>(wanted);
  }
};

}  // namespace plugpu::cuda_hip
