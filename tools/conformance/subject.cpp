#include "conformance/subject.hpp"

#include "conformance/expect.hpp"

namespace plugpu::conformance {

std::optional<Device> Subject::find_sibling() const {
  const int count = backend().device_count();
  if (count < 2) {
    return std::nullopt;
  }
  return backend().device((device.index() + 1) % count);
}

Device Subject::sibling() const {
  const std::optional<Device> other = find_sibling();
  if (!other) {
    skip("it needs two devices, and the backend has one");
  }
  return *other;
}

Device Subject::not_the_first() const {
  return sibling().index() != 0 ? sibling() : device;
}

Device Subject::peer() const {
  if (!peer_name.empty()) {
    const Device named = Device::parse(peer_name);
    expect(named.backend() != backend(), "the peer {} is not of another backend",
           named.to_string());
    return named;
  }
  const Backend cpu = plugpu::backend("cpu");
  if (cpu == backend() || !cpu.is_available()) {
    skip("it needs a device of another backend: name one with --peer");
  }
  return cpu.device(0);
}

void Subject::require(const char* extension) const {
  if (!offers(backend(), extension)) {
    skip(fmt::format("the plugin does not offer {}", extension));
  }
}

void expect_current(Device device, std::string_view when) {
  const Device current = device.backend().current_device();
  expect(current == device, "{}, the current device is {} and not {}", when, current.to_string(),
         device.to_string());
}

bool offers(Backend backend, const char* extension) {
  return backend.extension<void>(extension).has_value();
}

}  // namespace plugpu::conformance
