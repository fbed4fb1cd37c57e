// Host memory that the driver copies fast. OpenCL cannot pin pages that exist, but a buffer that
// the driver allocates on the host, and that stays mapped, is pinned.
#pragma once

#include <cstddef>

#include "device.hpp"

namespace plugpu::opencl {

void* allocate_host_memory(Device& device, std::size_t size);
void free_host_memory(Device& device, void* memory);

}  // namespace plugpu::opencl
