#pragma once

#include <unistd.h>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/record.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string>
#include <string_view>

#include "cuda_hip/scopes.hpp"

namespace plugpu::cuda_hip {

template <class V>
int attribute(std::int32_t device, auto which) {
  int value = 0;
  check<V>(V::calls.device_attribute(&value, which, V::handle(device)));
  return value;
}

// "5e1c0a9b-1f2e-3d4c-5b6a-798897a6b5c4"
inline std::string uuid_text(std::span<const char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  constexpr std::array dashes{8, 13, 18, 23};
  std::string text;
  for (const char byte : bytes) {
    if (std::find(dashes.begin(), dashes.end(), std::ssize(text)) != dashes.end()) {
      text += '-';
    }
    text += digits[static_cast<unsigned char>(byte) / digits.size()];
    text += digits[static_cast<unsigned char>(byte) % digits.size()];
  }
  return text;
}

template <class V>
std::string pci_address(std::int32_t device) {
  std::array<char, sizeof(plugpu_device_info::pci_address)> text{};
  check<V>(V::calls.device_pci_address(text.data(), text.size() - 1, V::handle(device)));
  std::string address = text.data();
  for (char& digit : address) {
    digit = static_cast<char>(std::tolower(static_cast<unsigned char>(digit)));
  }
  return address;
}

// Otherwise an integrated GPU has a share that was set aside, where no page cache lies.
inline bool is_all_of_host_memory(std::uint64_t bytes) noexcept {
  const std::uint64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const std::uint64_t tolerance = installed / 32;
  return bytes >= installed - tolerance && bytes <= installed + tolerance;
}

// What a device is, and which one is current.
template <Adapter V>
struct Devices {
  static std::int32_t start() {
    V::start();
    return V::device_count();
  }

  static plugpu_backend_info backend_info() {
    plugpu_backend_info info = V::versions();
    info.pci_vendor = V::pci_vendor;
    return info;
  }

  static plugpu_device_info device_info(std::int32_t device) {
    auto info = sdk::make_record<plugpu_device_info>();
    check<V>(V::calls.device_name(info.name, sizeof info.name - 1, V::handle(device)));
    sdk::write_text(info.pci_address, pci_address<V>(device));
    info.memory_total = total_memory(device);
    info.kind = PLUGPU_DEVICE_KIND_GPU;
    info.pci_vendor = V::pci_vendor;
    const auto& names = V::attributes;
    const auto limit = [device](auto which) {
      return static_cast<std::uint32_t>(attribute<V>(device, which));
    };
    info.flags = limit(names.integrated) != 0 ? std::uint32_t{PLUGPU_DEVICE_INTEGRATED} : 0;
    info.architecture_major = attribute<V>(device, names.major);
    info.architecture_minor = attribute<V>(device, names.minor);
    info.multiprocessor_count = limit(names.multiprocessors);
    info.warp_size = limit(names.warp_size);
    info.max_threads_per_block = limit(names.threads_per_block);
    info.max_threads_per_multiprocessor = limit(names.threads_per_multiprocessor);
    info.max_block_x = limit(names.block_x);
    info.max_block_y = limit(names.block_y);
    info.max_block_z = limit(names.block_z);
    info.max_grid_x = limit(names.grid_x);
    info.max_grid_y = limit(names.grid_y);
    info.max_grid_z = limit(names.grid_z);
    info.max_shared_memory_per_block = limit(names.shared_memory);
    sdk::write_text(info.languages, V::languages);
    sdk::write_text(info.binaries, V::binaries);
    sdk::write_text(info.target, V::compiler_target(device));
    V::describe(device, info);
    return info;
  }

  // The driver of an integrated GPU counts the page cache as taken, though the kernel gives it up.
  static plugpu_memory_info memory_info(std::int32_t device, std::uint32_t flags) {
    plugpu_memory_info info = drivers_memory_info(device, flags);
    if (info.free != PLUGPU_UNKNOWN_SIZE && attribute<V>(device, V::attributes.integrated) != 0 &&
        is_all_of_host_memory(info.total)) {
      auto host = sdk::make_record<plugpu_memory_info>();
      sdk::host().memory_info(&host);
      info.free = std::clamp(host.free, std::min(info.free, info.total), info.total);
    }
    return info;
  }

  static std::int32_t get_device() { return V::device_of_current(V::current_context()); }

  static void set_device(std::int32_t device) { check<V>(V::make_current(V::context_of(device))); }

  static void exchange_device(std::int32_t device, std::int32_t* previous, std::uint64_t* token) {
    const Context current = V::current_context();
    const Context wanted = V::context_of(device);
    if (current == wanted) [[likely]] {
      *previous = device;
    } else {
      *previous = V::device_of_current(current);
      check<V>(V::make_current(wanted));
    }
    *token = current;
  }

  static void restore_device(std::uint64_t token) {
    // The host may have switched devices inside the scope, so ask the driver again.
    if (V::current_context() != token) [[unlikely]] {
      check<V>(V::make_current(token));
    }
  }

  static void* interop_native_context(std::int32_t device) { return V::native_context(device); }

 private:
  static plugpu_memory_info drivers_memory_info(std::int32_t device, std::uint32_t flags) {
    auto info = sdk::make_record<plugpu_memory_info>();
    if (!V::is_active(device)) {
      const auto free = V::free_memory_without_context(device);
      if (free || (flags & PLUGPU_MEMORY_INFO_PASSIVE) != 0) {
        info.total = total_memory(device);
        info.free = free ? std::min(*free, info.total) : PLUGPU_UNKNOWN_SIZE;
        return info;
      }
    }
    const OnDeviceBesideCaptures<V> scope(device);
    check<V>(V::calls.memory_info(&info.free, &info.total));
    return info;
  }

  static std::uint64_t total_memory(std::int32_t device) {
    std::size_t total = 0;
    check<V>(V::calls.device_total_memory(&total, V::handle(device)));
    return total;
  }
};

}  // namespace plugpu::cuda_hip
