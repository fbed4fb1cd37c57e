#include "interop/tensor_layout.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <span>

#include "base/sized.hpp"
#include "interop/row_major.hpp"

namespace plugpu::core {
namespace {

// Far above any framework's limit. It stops a stray number from being used as a length.
constexpr std::int32_t highest_tensor_rank = 1024;

// As aligned as the addresses that the handle will get, so that its offset can be checked now.
constexpr std::uintptr_t stand_in_for_handle = 256;

std::int64_t tensor_product(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    fail(PLUGPU_INVALID_ARGUMENT, "the tensor's shape is too large: its size overflows");
  }
  return product;
}

std::int64_t bytes_for_bits(std::int64_t bits) {
  return bits / CHAR_BIT + (bits % CHAR_BIT != 0 ? 1 : 0);
}

std::int64_t checked_element_count(const plugpu_tensor_info& info) {
  if (info.rank < 0 || info.rank > highest_tensor_rank) {
    fail(PLUGPU_INVALID_ARGUMENT, "a tensor cannot have {} dimensions: the limit is {}", info.rank,
         highest_tensor_rank);
  }
  if (info.rank > 0 && info.shape == nullptr) {
    fail(PLUGPU_INVALID_ARGUMENT, "the tensor has {} dimensions, but no shape", info.rank);
  }
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t length : std::span(info.shape, info.rank)) {
    if (length < 0) {
      fail(PLUGPU_INVALID_ARGUMENT, "the tensor's shape has the negative length {}", length);
    }
    // The strides of an empty tensor must not overflow either.
    count = tensor_product(count, std::max<std::int64_t>(length, 1));
    empty = empty || length == 0;
  }
  return empty ? 0 : count;
}

void check_tensor_address(const plugpu_tensor_info& info, std::uint64_t size) {
  const auto address = std::bit_cast<std::uintptr_t>(info.data);
  if (address == 0 || address + size < address) {
    fail(PLUGPU_INVALID_ARGUMENT, "the tensor's {} bytes cannot lie at address {:#x}", size,
         address);
  }
  const unsigned alignment = element_alignment(info.type_code, info.type_bits);
  if (address % alignment != 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "the tensor's address {:#x} is not aligned to {} bytes", address,
         alignment);
  }
}

void check_row_major(const dlpack::Tensor& tensor) {
  if (const auto axis = axis_out_of_order(tensor)) {
    fail(PLUGPU_UNSUPPORTED,
         "the tensor is not contiguous: axis {} has stride {}, and row-major order needs {}. "
         "Have its producer make a contiguous copy",
         *axis, tensor.strides[*axis],
         row_major_strides(std::span(tensor.shape, tensor.rank))[*axis]);
  }
}

}  // namespace

std::uint64_t checked_tensor_size(const plugpu_tensor_info& info) {
  const std::int64_t count = checked_element_count(info);
  const std::int64_t bits = std::int64_t{info.type_bits} * info.type_lanes;
  if (bits == 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "the tensor's type has {} bits and {} lanes: neither may be 0",
         info.type_bits, info.type_lanes);
  }
  const bool packed = bits % CHAR_BIT != 0 && (info.flags & PLUGPU_TENSOR_PADDED) == 0;
  const std::uint64_t size = packed ? bytes_for_bits(tensor_product(count, bits))
                                    : tensor_product(count, bytes_for_bits(bits));
  if (size != 0) {
    check_tensor_address(info, size);
  }
  return size;
}

plugpu_tensor_info describe_tensor(const dlpack::Tensor& tensor, std::uint32_t flags) {
  const std::uintptr_t base =
      tensor.place.has_handles() ? stand_in_for_handle : std::bit_cast<std::uintptr_t>(tensor.data);
  std::uintptr_t address = 0;
  if (tensor.data != nullptr && __builtin_add_overflow(base, tensor.byte_offset, &address)) {
    fail(PLUGPU_INVALID_ARGUMENT, "the tensor's byte offset {} overflows its address",
         tensor.byte_offset);
  }
  auto info = make_record<plugpu_tensor_info>();
  info.flags = flags;
  info.data = std::bit_cast<void*>(address);
  info.shape = tensor.shape;
  info.rank = tensor.rank;
  info.type_code = tensor.type_code;
  info.type_bits = tensor.type_bits;
  info.type_lanes = tensor.type_lanes;
  info.size = checked_tensor_size(info);
  if (info.size != 0) {
    check_row_major(tensor);
  }
  return info;
}

}  // namespace plugpu::core
