#pragma once

#include <plugpu/abi/ext/pinning.h>

#include <algorithm>
#include <atomic>

#include "cuda_hip/mappings.hpp"
#include "cuda_hip/per_device.hpp"
#include "cuda_hip/scopes.hpp"

namespace plugpu::cuda_hip {

// The address by which the current device reaches pinned host memory.
template <class V>
typename V::Address mapped_address(const void* memory) {
  typename V::Address address{};
  check<V>(V::calls.mapped_address(&address, const_cast<void*>(memory), 0));
  return address;
}

// Device memory, pinning and copies.
template <Adapter V>
class Memory {
 public:
  static void* allocate(std::int32_t device, std::uint64_t size) {
    const OnDeviceBesideCaptures<V> scope(device);
    typename V::Address address{};
    check_size<V>(V::calls.allocate(&address, size));
    return reinterpret_cast<void*>(address);
  }

  static void deallocate(std::int32_t device, void* memory, std::uint64_t /*size*/) {
    const OnDeviceBesideCaptures<V> scope(device);
    check<V>(V::calls.deallocate(V::address(memory)));
  }

  // Two backends can rest on one driver, which then keeps a single record for both.
  static void pinning_pin(std::int32_t device, void* memory, std::uint64_t size) {
    const OnDeviceBesideCaptures<V> scope(device);
    succeeded_unless<V>(code::already_pinned,
                        V::calls.pin(memory, size, V::flags.pin_for_all_devices));
  }

  static void pinning_pin_foreign(std::int32_t device, void* memory, std::uint64_t size,
                                  std::uint32_t flags) {
    const OnDeviceBesideCaptures<V> scope(device);
    // Such a driver would take the pin, and our unpin would then undo the program's own. One that
    // copies in place knows every address, and so tells nothing.
    if (!V::refuses_second_pin && !V::copies_in_place(device) &&
        (is_known(memory) || is_known(static_cast<char*>(memory) + size - 1))) {
      throw sdk::Error(PLUGPU_INVALID_STATE, "the driver has this memory pinned already");
    }
    const bool is_read_only = (flags & PLUGPU_PIN_READ_ONLY) != 0;
    try {
      const auto result = V::calls.pin(
          memory, size, V::flags.pin_for_all_devices | (is_read_only ? V::flags.pin_read_only : 0));
      if (result == code::already_pinned) {
        fail<V>(result, PLUGPU_INVALID_STATE);
      }
      // The range is mapped and the flags are sound, so it is the kind of memory that is refused.
      if (result == code::invalid_value) {
        fail<V>(result, PLUGPU_UNSUPPORTED);
      }
      check<V>(result);
    } catch (const sdk::Error& error) {
      if (is_read_only && V::flags.pin_read_only == 0 && error.status() != PLUGPU_DEVICE_LOST) {
        throw sdk::Error(PLUGPU_UNSUPPORTED, "the driver does not pin read-only memory");
      }
      throw;
    }
  }

  static void pinning_unpin(std::int32_t device, void* memory) {
    const OnDeviceBesideCaptures<V> scope(device);
    succeeded_unless<V>(code::not_pinned, V::calls.unpin(memory));
  }

  // A driver that stages ordinary host memory is done with it when its call returns, so there is
  // nothing to add for PLUGPU_COPY_PAGEABLE. Memory that the host pinned itself is only queued.
  static void copy(std::int32_t device, plugpu_native_stream stream,
                   const plugpu_copy_arguments& copy) {
    const OnStream<V> scope(device, stream);
    require_access(device, copy.destination_device, copy.source_device);
    check<V>(V::copy(Native{stream}, copy));
    if ((copy.flags & PLUGPU_COPY_PAGEABLE) != 0 && V::copies_in_place(device)) [[unlikely]] {
      const BesideCaptures<V> beside_captures;
      check<V>(V::calls.stream_synchronize(Native{stream}));
    }
  }

  static void strided_copy(std::int32_t device, plugpu_native_stream stream,
                           const plugpu_strided_copy_arguments& copy) {
    // Both vendors' greatest pitch is below 2 GiB, and a device's may be less. Memory holds so few
    // rows of this stride that the core's copy for each costs nothing.
    constexpr std::uint64_t least_refused_stride = std::uint64_t{1} << 28;
    // ROCm launches a block for every 16 rows, along an axis that may end at 2^16 blocks.
    constexpr std::uint64_t most_rows = std::uint64_t{1} << 19;

    if (std::max(copy.destination_stride, copy.source_stride) >= least_refused_stride) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "the rows are too far apart for the driver");
    }
    const OnStream<V> scope(device, stream);
    require_access(device, copy.destination_device, copy.source_device);
    for (std::uint64_t row = 0; row < copy.rows; row += most_rows) {
      plugpu_strided_copy_arguments band = copy;
      band.destination = static_cast<char*>(copy.destination) + row * copy.destination_stride;
      band.source = static_cast<const char*>(copy.source) + row * copy.source_stride;
      band.rows = std::min(most_rows, copy.rows - row);
      // CUDA reserves the right to refuse a pitch that it did not choose itself.
      if (!succeeded_unless<V>(code::invalid_value, V::copy_rows(Native{stream}, band))) {
        throw sdk::Error(PLUGPU_UNSUPPORTED, "the driver refuses these rows");
      }
    }
  }

  static std::int32_t can_access_peer(std::int32_t device, std::int32_t peer) {
    if (const Access known = peer_access_[device][peer].load(); known != Access::unknown) {
      return known == Access::enabled ? 1 : 0;
    }
    int possible = 0;
    check<V>(V::calls.can_access_peer(&possible, V::handle(device), V::handle(peer)));
    return possible;
  }

  static void module_enable_peer_access(std::int32_t device, std::int32_t peer) {
    const OnDevice<V> scope(device);
    require_access(device, peer);
  }

 private:
  static bool is_known(void* host_memory) {
    typename V::Address address{};
    return succeeded<V>(V::calls.mapped_address(&address, host_memory, 0));
  }

  // For a copy, one of whose ends is on `device`.
  static void require_access(std::int32_t device, std::int32_t to, std::int32_t from) {
    const std::int32_t other = from == device ? to : from;
    if (other != device && other != PLUGPU_HOST_INDEX) {
      require_access(device, other);
    }
  }

  static void require_access(std::int32_t device, std::int32_t peer) {
    if (!reaches(device, peer)) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "the driver offers no peer access between the devices");
    }
  }

  enum class Access : std::uint8_t { unknown, enabled, unavailable };

  // Whether `device`, which is current, has peer access to `peer`. The first call enables it.
  static bool reaches(std::int32_t device, std::int32_t peer) {
    std::atomic<Access>& access = peer_access_[device][peer];
    if (access.load() == Access::unknown) {
      access.store(enable_access(device, peer));
    }
    return access.load() == Access::enabled;
  }

  static Access enable_access(std::int32_t device, std::int32_t peer) {
    const BesideCaptures<V> beside_captures;
    int possible = 0;
    check<V>(V::calls.can_access_peer(&possible, V::handle(device), V::handle(peer)));
    if (possible == 0) {
      return Access::unavailable;
    }
    // It fails on a device that has all the peers it can have. Copies then go through the host.
    const auto result = V::enable_peer(peer);
    if (!succeeded<V>(result) && result != code::peer_already_enabled) {
      return Access::unavailable;
    }
    Mappings<V>::of(peer).admit(device);
    return Access::enabled;
  }

  static inline constinit PerDevice<V, PerDevice<V, std::atomic<Access>>> peer_access_;
};

}  // namespace plugpu::cuda_hip
