#pragma once

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "interop/dlpack_abi.hpp"

// The layout that plugpu works on. All is inline, as the Python package applies the same rules.
namespace plugpu::core {

// In elements, for a shape whose size does not overflow.
inline std::vector<std::int64_t> row_major_strides(std::span<const std::int64_t> shape) {
  std::vector<std::int64_t> strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

// The innermost axis whose stride is not the row-major one.
inline std::optional<std::int32_t> axis_out_of_order(const dlpack::Tensor& tensor) {
  std::int64_t wanted = 1;
  for (std::int32_t axis = tensor.rank; tensor.strides != nullptr && axis-- > 0;) {
    // Nothing steps along an axis of length 1, and producers put all sorts of strides there.
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != wanted) {
      return axis;
    }
    wanted *= std::max<std::int64_t>(tensor.shape[axis], 1);
  }
  return std::nullopt;
}

// In bytes. A kernel faults on a misaligned value, and takes the device with it.
inline unsigned element_alignment(std::uint8_t type_code, std::uint8_t type_bits) {
  const unsigned parts = type_code == dlpack::type_complex ? 2 : 1;
  const unsigned bytes = type_bits / parts / CHAR_BIT;
  return std::has_single_bit(bytes) ? bytes : 1;
}

}  // namespace plugpu::core
