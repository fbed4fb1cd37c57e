#include "simulator/devices.hpp"

#include <array>
#include <cstdio>

#include "simulator/machine.hpp"

namespace standin {
namespace {

using ShortText = std::array<char, 32>;

}  // namespace

void write_text(const std::string& text, char* buffer, int capacity) {
  require(buffer != nullptr && capacity > 0, Code::invalid_value, "there is no buffer");
  buffer[text.copy(buffer, capacity - 1)] = '\0';
}

std::string device_serial(int device) {
  device_at(device);
  ShortText text{};
  std::snprintf(text.data(), text.size(), "%04xabcdef%06x", vendor().tag, device);
  return text.data();
}

void device_count(Out<int> count) {
  count.set(static_cast<int>(machine().devices.size()));
}

void device_name(char* name, int capacity, int device) {
  device_at(device);
  write_text(vendor().device_name, name, capacity);
}

void device_pci_address(char* address, int capacity, int device) {
  constexpr int buses_per_domain = 256;
  device_at(device);
  ShortText text{};
  std::snprintf(text.data(), text.size(), "%02X%02X:%02X:00.0", vendor().tag,
                device / buses_per_domain, device % buses_per_domain);
  write_text(text.data(), address, capacity);
}

void device_total_memory(Out<std::size_t> total, int device) {
  device_at(device);
  total.set(machine().memory_per_device);
}

}  // namespace standin
