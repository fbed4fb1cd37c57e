#pragma once

#include <optional>
#include <plugpu/device.hpp>
#include <string>
#include <string_view>

namespace plugpu::conformance {

// What a case checks.
struct Subject {
  Device device;
  std::string peer_name;  // The user's choice of a device of another backend, if any.

  [[nodiscard]] Backend backend() const { return device.backend(); }

  // Another device of the same backend, if there is one.
  [[nodiscard]] std::optional<Device> find_sibling() const;

  // These skip the case if there is no such thing.
  [[nodiscard]] Device sibling() const;
  [[nodiscard]] Device not_the_first() const;  // One on which a new thread does not start.
  [[nodiscard]] Device peer() const;
  void require(const char* extension) const;
};

// Fails the case unless `device` is the current one of its backend.
void expect_current(Device device, std::string_view when);

bool offers(Backend backend, const char* extension);

}  // namespace plugpu::conformance
