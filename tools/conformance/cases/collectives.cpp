#include <plugpu/buffer.hpp>
#include <plugpu/collectives.hpp>
#include <plugpu/sdk/combine.hpp>

#include <vector>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/samples.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

// The values are any bits, so NaNs and subnormal numbers are among them.
void expect_all_reduce(const std::vector<Device>& devices, plugpu_type type,
                       plugpu_reduction reduction) {
  constexpr std::size_t count = 4099;
  const std::size_t size = count * sdk::combined_size(type, reduction);
  std::vector<Bytes> values;
  std::vector<Buffer<Byte>> buffers;
  std::vector<plugpu_buffer_view> members;
  std::vector<plugpu_combine_operand> on_host;
  for (const Device device : devices) {
    values.push_back(sample<Byte>(size));
    buffers.push_back(Buffer<Byte>::from(device, values.back()));
    members.push_back({device.handle(), buffers.back().data(), size});
    on_host.push_back({values.back().data(), PLUGPU_HOST_INDEX, 0});
  }
  check(plugpu_all_reduce(members.data(), members.size(), type, reduction));
  sdk::HostCombination({.struct_size = sizeof(plugpu_combine_arguments),
                        .type = type,
                        .reduction = reduction,
                        .source_count = static_cast<std::uint32_t>(on_host.size()),
                        .destination_count = 1,
                        .reserved = 0,
                        .count = count,
                        .sources = on_host.data(),
                        .destinations = on_host.data()})
      .run();
  for (const Buffer<Byte>& buffer : buffers) {
    expect_same(buffer.to_vector(), values.front(),
                fmt::format("on {}, after plugpu_reduction {} of plugpu_type {}",
                            buffer.device().to_string(), reduction, type));
  }
}

void expect_every_all_reduce(const std::vector<Device>& devices) {
  for (plugpu_type type = PLUGPU_TYPE_FLOAT32; type <= PLUGPU_TYPE_UINT64; ++type) {
    expect_all_reduce(devices, type, PLUGPU_REDUCTION_SUM);
    expect_all_reduce(devices, type, PLUGPU_REDUCTION_MAXIMUM);
  }
}

CONFORMANCE_CASE(reductions, "an all-reduce of each type gives the host's bits") {
  const Device sibling = subject.find_sibling().value_or(subject.device);
  expect_every_all_reduce({subject.device, sibling, subject.device});
}

CONFORMANCE_CASE(reductions, "an all-reduce with another backend gives the host's bits") {
  expect_every_all_reduce({subject.device, subject.peer(), subject.device});
}

}  // namespace
}  // namespace plugpu::conformance
