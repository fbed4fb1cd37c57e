// DLPack's device types whose `data` is a handle, over the fake acting as such a backend.

#include "core/fixture.hpp"
#include "core/interop/fixtures.hpp"

namespace plugpu::test {

TEST_CASE("a tensor in memory with handles is lent as a handle and an offset, and comes back") {
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(1);
  const Buffer<float> neighbour(device, 1);
  auto values = Buffer<float>::from(device, {1, 2, 3, 4, 5});
  DLManagedTensorVersioned* lent = to_dlpack(values.view(2, 3));
  CHECK(lent->dl_tensor.device.device_type == kDLVulkan);
  CHECK(lent->dl_tensor.data == values.native().handle);
  CHECK(lent->dl_tensor.byte_offset == values.native().offset + 2 * sizeof(float));
  values.reset();
  {
    const ImportedTensor tensor(lent);
    CHECK(tensor.device() == device);
    CHECK(tensor.view<float>().to_vector() == std::vector<float>{3, 4, 5});
    CHECK(fake.count("interop_release_memory") == 0);
  }
  device.synchronize();
  CHECK(fake.count("interop_release_memory") == 1);
  CHECK(device.memory_stats().live_bytes == device.info().alignment);
}

TEST_CASE("a handle that the plugin refuses stays its producer's") {
  const testing::Fake fake = start_portable_fake();
  const Buffer<float> values(fake.backend().device(0), 6);
  Producer producer;
  const auto importing = [&] { return status_of([&] { ImportedTensor{&producer.managed}; }); };
  producer.tensor.data = values.native().handle;
  producer.tensor.device = {kDLVulkan, 1};
  CHECK(importing() == Status::wrong_device);
  producer.tensor.device = {kDLVulkan, 0};
  for (const std::uint64_t offset : {std::uint64_t{1}, std::uint64_t{1} << 40, UINT64_MAX - 3}) {
    producer.tensor.byte_offset = offset;
    CHECK(importing() == Status::invalid_argument);
  }
  CHECK(producer.deletions == 0);
  CHECK(fake.count("interop_release_memory") == 0);
}

TEST_CASE("memory without a handle is not lent under a type that needs one") {
  const testing::Fake fake = start_portable_fake();
  const Device device = fake.backend().device(0);
  Buffer<float> values(device, 6);
  fake.fail("interop_expose_memory", Status::unsupported);
  CHECK(contains(refusal_of([&] { static_cast<void>(to_dlpack(values)); }), "takes a handle"));
  values.reset();
  CHECK_FALSE(holds_memory(device));
}

}  // namespace plugpu::test
