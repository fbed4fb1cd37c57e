#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The syntax of device strings. What they mean on this machine is in selection.hpp.
namespace plugpu::core {

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint32_t bus = 0;
  std::uint32_t device = 0;
  std::uint32_t function = 0;

  bool operator==(const PciAddress&) const = default;
};

struct DeviceText {
  enum class Form { malformed, backend, gpu, pci_address, uuid };

  Form form = Form::malformed;
  std::string backend;
  std::optional<std::int32_t> index;
  PciAddress address;
};

// A UUID without dashes can read as a backend's name. Try it as a UUID if there is no such backend.
DeviceText parse_device_text(std::string_view text);

// "0000:3b:00.0", with a domain of up to eight digits or none.
std::optional<PciAddress> parse_pci_address(std::string_view text);

// Equal for two spellings of one UUID: in any case, and with or without "GPU-" and dashes.
std::string uuid_key(std::string_view text);

}  // namespace plugpu::core
