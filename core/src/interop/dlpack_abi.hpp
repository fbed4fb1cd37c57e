#pragma once

#include <plugpu/c/dlpack.h>

#include <cstdint>

// The binary layout of DLPack 1.x, under names of our own so that it cannot clash with dlpack.h.
namespace plugpu::core::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint32_t minor_version = 1;

inline constexpr std::int32_t device_cpu = 1;
inline constexpr std::int32_t device_cuda = 2;
inline constexpr std::int32_t device_cuda_pinned = 3;
inline constexpr std::int32_t device_opencl = 4;
inline constexpr std::int32_t device_vulkan = 7;
inline constexpr std::int32_t device_metal = 8;
inline constexpr std::int32_t device_rocm_pinned = 11;
inline constexpr std::int32_t device_cuda_managed = 13;

inline constexpr std::uint8_t type_complex = 5;

inline constexpr std::uint64_t flag_read_only = 1;
inline constexpr std::uint64_t flag_padded = 4;

struct Place {
  std::int32_t type;
  std::int32_t id;

  // If so, a tensor's `data` is no address, and nothing may be added to it.
  [[nodiscard]] bool has_handles() const noexcept {
    return type == device_opencl || type == device_vulkan || type == device_metal;
  }

  bool operator==(const Place&) const = default;
};

struct Tensor {
  void* data;
  Place place;
  std::int32_t rank;
  std::uint8_t type_code;
  std::uint8_t type_bits;
  std::uint16_t type_lanes;
  std::int64_t* shape;
  std::int64_t* strides;  // In elements. Null means row-major, before version 1.2.
  std::uint64_t byte_offset;
};

// A deleter is called across libraries, so it has the very type that DLPack gives it. A host built
// with clang's checks of indirect calls would stop at any other.
struct Legacy {
  using Public = DLManagedTensor;

  Tensor tensor;
  void* context;
  void (*deleter)(Public* self);
};

// Another major version keeps only the fields before `flags`.
struct Versioned {
  using Public = DLManagedTensorVersioned;

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Public* self);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace plugpu::core::dlpack
