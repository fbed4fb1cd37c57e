#pragma once

#include <plugpu/abi/types.h>

// What this process may use of the machine.
namespace plugpu::core {

// At least 1: the lesser of the CPU affinity and the cgroup quota (v1 or v2, parents included).
unsigned usable_processors() noexcept;

// Within the cgroup limits, with reclaimable cache counted as free.
plugpu_memory_info host_memory() noexcept;

}  // namespace plugpu::core
