#include "loader/device_text.hpp"

#include "base/text.hpp"
#include "loader/names.hpp"

namespace plugpu::core {
namespace {

// Takes the hexadecimal field after the last `separator`, or else all that is left, off `text`.
std::optional<std::uint32_t> take_last_pci_field(std::string_view& text, char separator,
                                                 std::size_t most_digits) {
  constexpr int hexadecimal = 16;
  const std::size_t cut = text.rfind(separator);
  const std::string_view field = text.substr(cut + 1);
  const auto value = parse_unsigned(field, hexadecimal);
  if (!value || field.size() > most_digits || cut == 0) {
    return std::nullopt;
  }
  text = cut == std::string_view::npos ? std::string_view() : text.substr(0, cut);
  return static_cast<std::uint32_t>(*value);
}

std::optional<std::int32_t> parse_device_index(std::string_view text) {
  const auto index = parse_unsigned(text);
  if (!index || *index > INT32_MAX || (text.size() > 1 && text.front() == '0')) {
    return std::nullopt;
  }
  return static_cast<std::int32_t>(*index);
}

}  // namespace

std::optional<PciAddress> parse_pci_address(std::string_view text) {
  constexpr std::size_t domain_digits = 8;
  const auto function = take_last_pci_field(text, '.', 1);
  const auto device = take_last_pci_field(text, ':', 2);
  const auto bus = take_last_pci_field(text, ':', 2);
  const auto domain = text.empty() ? 0 : take_last_pci_field(text, ':', domain_digits);
  if (!function || !device || !bus || !domain || !text.empty()) {
    return std::nullopt;
  }
  return PciAddress{*domain, *bus, *device, *function};
}

DeviceText parse_device_text(std::string_view text) {
  const std::string word = folded(text);
  const std::size_t colon = word.find(':');
  const std::string_view name = std::string_view(word).substr(0, colon);
  DeviceText parsed;
  if (const auto address = parse_pci_address(word)) {
    parsed.form = DeviceText::Form::pci_address;
    parsed.address = *address;
  } else if (is_identifier(name)) {
    if (colon != std::string::npos) {
      parsed.index = parse_device_index(std::string_view(word).substr(colon + 1));
      if (!parsed.index) {
        return {};
      }
    }
    parsed.form = name == "gpu" ? DeviceText::Form::gpu : DeviceText::Form::backend;
    parsed.backend = canonical_backend_name(name);
  } else if (constexpr std::size_t shortest_uuid = 8;
             word.size() >= shortest_uuid &&
             word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos) {
    parsed.form = DeviceText::Form::uuid;
  }
  return parsed;
}

std::string uuid_key(std::string_view text) {
  constexpr std::string_view prefix = "gpu-";
  std::string key = folded(text);
  if (key.starts_with(prefix)) {
    key.erase(0, prefix.size());
  }
  std::erase(key, '-');
  return key;
}

}  // namespace plugpu::core
