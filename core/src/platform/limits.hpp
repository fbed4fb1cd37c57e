#pragma once

#include <plugpu/abi/types.h>

#include <optional>
#include <string>

// What this process may use of the machine.
namespace plugpu::core {

// At least 1: the lesser of the CPU affinity and the cgroup quota (v1 or v2, parents included).
unsigned usable_processors() noexcept;

// Within the cgroup limits, with reclaimable cache counted as free.
plugpu_memory_info host_memory() noexcept;

// The parts of those two that read /proc and /sys, here under `root`, which is empty outside tests.
// A quota is rounded up. Memory is 0 if /proc does not tell.
std::optional<std::uint64_t> processor_quota_under(const std::string& root);
plugpu_memory_info host_memory_under(const std::string& root);

}  // namespace plugpu::core
