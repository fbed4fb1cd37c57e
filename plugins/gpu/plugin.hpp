#pragma once

#include <plugpu/sdk/plugin.hpp>

#include "gpu/arrays.hpp"
#include "gpu/counters.hpp"
#include "gpu/devices.hpp"
#include "gpu/diagnosis.hpp"
#include "gpu/events.hpp"
#include "gpu/graphs.hpp"
#include "gpu/libraries.hpp"
#include "gpu/memory.hpp"
#include "gpu/modules.hpp"
#include "gpu/streams.hpp"

namespace plugpu::gpu {

// A whole backend, with every standard extension, over one vendor's adapter.
template <Adapter V>
struct Plugin : Devices<V>,
                Streams<V>,
                Events<V>,
                Memory<V>,
                Arrays<V>,
                Counters<V>,
                Graphs<V>,
                Modules<V>,
                Libraries<V>,
                Diagnosis<V> {
  static constexpr const char* name = V::name;
  static constexpr const char* version = PLUGPU_PLUGIN_VERSION;
  static constexpr std::uint64_t flags = PLUGPU_PLUGIN_ACCELERATOR;
  static constexpr std::int32_t dlpack_device_type = V::dlpack_device_type;
};

}  // namespace plugpu::gpu
