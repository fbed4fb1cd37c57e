#include "ops/launch.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/sized.hpp"
#include "loader/registry.hpp"
#include "memory/access.hpp"
#include "runtime/capture_forks.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/late_failures.hpp"
#include "runtime/peer_wait.hpp"

namespace plugpu::core {
namespace {

void check_extent(const Kernel& kernel, const char* what, std::uint64_t value,
                  std::uint64_t limit) {
  if (value == 0 || (limit != 0 && value > limit)) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "cannot launch {} on {}: {} is {}, and must be from 1 to {}",
         kernel.name.c_str(), kernel.module->device.id.c_str(), what, value, limit);
  }
}

void check_shape(const Kernel& kernel, const plugpu_launch_shape& shape) {
  const plugpu_device_info& limits = *kernel.limits;
  check_extent(kernel, "block_x", shape.block_x, limits.max_block_x);
  check_extent(kernel, "block_y", shape.block_y, limits.max_block_y);
  check_extent(kernel, "block_z", shape.block_z, limits.max_block_z);
  check_extent(kernel, "the number of threads in a block",
               std::uint64_t{shape.block_x} * shape.block_y * shape.block_z,
               limits.max_threads_per_block);
  check_extent(kernel, "grid_x", shape.grid_x, limits.max_grid_x);
  check_extent(kernel, "grid_y", shape.grid_y, limits.max_grid_y);
  check_extent(kernel, "grid_z", shape.grid_z, limits.max_grid_z);
}

void check_arguments(const Kernel& kernel, std::span<const plugpu_kernel_argument> arguments) {
  const auto& sizes = kernel.parameter_sizes;
  if (sizes && sizes->size() != arguments.size()) [[unlikely]] {
    fail(PLUGPU_INVALID_ARGUMENT, "{} takes {} arguments, not {}", kernel.name.c_str(),
         sizes->size(), arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const plugpu_kernel_argument& argument = arguments[i];
    const bool is_memory = argument.flags == PLUGPU_ARGUMENT_MEMORY;
    if (argument.value == nullptr ||
        (is_memory ? argument.size != sizeof(void*) : argument.flags != 0)) [[unlikely]] {
      fail(PLUGPU_INVALID_ARGUMENT, "argument {} of {} has no value, or flags that do not fit it",
           i, kernel.name.c_str());
    }
    if (sizes && (*sizes)[i] != argument.size) [[unlikely]] {
      fail(PLUGPU_INVALID_ARGUMENT, "argument {} of {} must have {} bytes, not {}", i,
           kernel.name.c_str(), (*sizes)[i], argument.size);
    }
  }
}

// A kernel that touched memory out of its reach would cost the device.
void enable_peer_access(const Kernel& kernel, const Device& peer) {
  const Device& device = kernel.module->device;
  const auto entry = device.backend->ext.module.enable_peer_access;
  if (entry != nullptr &&
      !call_if_supported(device, "module_enable_peer_access", entry, peer.index)) {
    fail(PLUGPU_WRONG_DEVICE,
         "an argument of {} is memory of {}, which {} has no peer access to. Copy it over first.",
         kernel.name.c_str(), peer.id.c_str(), device.id.c_str());
  }
}

}  // namespace

plugpu_launch_shape launch_shape_for(const Device& device, std::uint64_t count) {
  constexpr std::uint32_t usual_block = 256;
  const plugpu_device_info& limits = device_info(device);
  if (limits.max_threads_per_block == 0 || limits.max_block_x == 0 || limits.max_grid_x == 0) {
    module_entries(device);
    fail(PLUGPU_UNSUPPORTED, "{} does not tell its launch limits", device.id.c_str());
  }
  auto shape = make_record<plugpu_launch_shape>();
  shape.block_x = std::min({usual_block, limits.max_threads_per_block, limits.max_block_x});
  const std::uint64_t blocks = count / shape.block_x + (count % shape.block_x != 0 ? 1 : 0);
  // HIP counts the threads of a grid in 32 bits.
  const std::uint32_t most_blocks = std::min(limits.max_grid_x, UINT32_MAX / shape.block_x);
  shape.grid_x = static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, most_blocks));
  shape.grid_y = 1;
  shape.grid_z = 1;
  shape.block_y = 1;
  shape.block_z = 1;
  return shape;
}

void launch(const Kernel& kernel, const plugpu_launch_shape& shape,
            std::span<const plugpu_kernel_argument> arguments) {
  check_arguments(kernel, arguments);
  if (shape.grid_x == 0 || shape.grid_y == 0 || shape.grid_z == 0) {
    return;
  }
  check_shape(kernel, shape);
  Device& device = kernel.module->device;
  const Target target(current_stream(device));

  std::array<void*, 32> few;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::vector<void*> many(arguments.size() > few.size() ? arguments.size() : 0);
  void** values = many.empty() ? few.data() : many.data();
  void** next = values;
  std::vector<Device*> peers;
  for (const plugpu_kernel_argument& argument : arguments) {
    *next++ = const_cast<void*>(argument.value);
    if (argument.flags == PLUGPU_ARGUMENT_MEMORY) {
      const void* memory = nullptr;
      std::memcpy(&memory, argument.value, sizeof memory);
      const UsedMemory used = use_memory(target, memory, "a kernel's argument");
      if (used.owner != nullptr && used.owner != &device) [[unlikely]] {
        enable_peer_access(kernel, *used.owner);
        peers.push_back(used.owner);
      }
      depend_on(target.stream, used.contents);
    }
  }
  if (target.capture != Capture::none) [[unlikely]] {
    note_captured_work(target.stream);
    keep_for_graph(target.stream, kernel.module, kernel.module->shared_from_this());
  }
  const plugpu_ext_module& entries = device.backend->ext.module;
  if (entries.launch_described != nullptr) {
    call_on(device, "module_launch_described", entries.launch_described, target.stream.native,
            kernel.native, &shape, arguments.data(), static_cast<std::uint32_t>(arguments.size()));
  } else {
    call_on(device, "module_launch", entries.launch, target.stream.native, kernel.native, &shape,
            values);
  }
  for (Device* peer : peers) {
    if (target.capture == Capture::none) {
      depend_on(target.stream, outcome_of_peer(target.stream, *peer));
    } else if (target.capture == Capture::ours) {
      keep_for_graph(target.stream, peer, std::make_shared<GraphResource>());
    }
  }
}

}  // namespace plugpu::core
