#pragma once

#include <plugpu/c/dlpack.h>

#include <cstdint>

#include "interop/dlpack_abi.hpp"

// Checks on a tensor's shape and type, which both directions share. All throw a Failure.
namespace plugpu::core {

// What the elements take, in bytes. Checks the shape, the type and the address; ignores `size`.
std::uint64_t checked_tensor_size(const plugpu_tensor_info& info);

// All but the device, of a tensor that plugpu can work on. `shape` points into the producer's.
// If the tensor has a handle, `data` is left for the caller to set.
plugpu_tensor_info describe_tensor(const dlpack::Tensor& tensor, std::uint32_t flags);

}  // namespace plugpu::core
