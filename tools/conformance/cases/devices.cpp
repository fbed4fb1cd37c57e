#include <set>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

void expect_sound_facts(Device device) {
  const DeviceInfo info = device.info();
  const std::string id = device.to_string();
  expect(!device.name().empty(), "{} has no name", id);
  expect(info.lowest_priority <= 0 && 0 <= info.highest_priority,
         "the stream priorities of {}, {} to {}, leave out the normal one, 0", id,
         info.lowest_priority, info.highest_priority);
  expect(info.warp_size <= info.max_threads_per_block || info.max_threads_per_block == 0,
         "a warp of {} has {} threads, but a whole block has only {}", id, info.warp_size,
         info.max_threads_per_block);
}

CONFORMANCE_CASE(devices, "each has a name, sound limits and a UUID of its own") {
  std::set<std::string> uuids;
  for (const Device device : subject.backend().devices()) {
    expect_sound_facts(device);
    const std::string uuid = device.uuid();
    expect(uuid.empty() || uuids.insert(uuid).second, "two devices have the UUID {}", uuid);
  }
}

CONFORMANCE_CASE(devices, "free memory is within the total") {
  const auto expect_sound = [](MemoryInfo memory, const char* query) {
    expect(memory.total > 0 && memory.free <= memory.total, "{} gave {} bytes free of {}", query,
           memory.free, memory.total);
  };
  if (const std::optional<MemoryInfo> peeked = subject.device.peek_memory_info()) {
    expect_sound(*peeked, "a passive query");
  }
  expect_sound(subject.device.memory_info(), "a query");
}

CONFORMANCE_CASE(devices, "one is found by its string, UUID or PCI address") {
  const Device device = subject.device;
  expect(Device::parse(device.to_string()) == device, "{} parses as another device",
         device.to_string());
  // Two backends may drive the same card, so the match need not be this very device.
  if (const std::string uuid = device.uuid(); !uuid.empty()) {
    expect(Device::parse(uuid).uuid() == uuid, "{} finds a device with another UUID", uuid);
  }
  if (const std::string address = device.pci_address(); !address.empty()) {
    expect(Device::parse(address).pci_address() == address, "{} finds a device at another address",
           address);
  }
  expect_error(Status::invalid_device, "asking for the device after the last",
               [&] { subject.backend().device(subject.backend().device_count()); });
}

CONFORMANCE_CASE(devices, "one can access itself, and says the same of a sibling after a copy") {
  const Device device = subject.device;
  expect(device.can_access_peer(device), "{} cannot access its own memory", device.to_string());
  for (const Device other : backend("cpu").devices()) {
    expect(other.backend() == device.backend() || !device.can_access_peer(other),
           "{} claims access to another backend's {}", device.to_string(), other.to_string());
  }
  if (const std::optional<Device> sibling = subject.find_sibling()) {
    const bool before = device.can_access_peer(*sibling);
    Buffer<Word> here = settled_buffer(device);
    copy(here, settled_buffer(*sibling));
    expect(device.can_access_peer(*sibling) == before, "a copy changed whether {} can access {}",
           device.to_string(), sibling->to_string());
  }
}

CONFORMANCE_CASE(devices, "synchronize waits for every stream, destroyed ones too") {
  const auto expect_covered = [&](Handover& scene, const char* what) {
    scene.gate().open_soon();
    subject.device.synchronize();
    scene.gate().expect_awaited(what);
    expect_same(read_on(scene.consumer, scene.shared), scene.fresh, what);
  };
  Handover live(subject.device);
  expect_covered(live, "synchronizing a device with a busy stream");
  Handover destroyed(subject.device);
  destroyed.producer = Stream();
  expect_covered(destroyed, "synchronizing a device with a busy stream that was destroyed");
}

}  // namespace
}  // namespace plugpu::conformance
