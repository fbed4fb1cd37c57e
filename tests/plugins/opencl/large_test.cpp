// Sizes and offsets that do not fit 32 bits.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "plugins/opencl/machine.hpp"

namespace plugpu::test {
namespace {

constexpr std::size_t one_gib = std::size_t{1} << 30;
constexpr std::size_t five_gib = 5 * one_gib;

using Octets = std::vector<std::uint8_t>;

// It has room for two buffers of 5 GiB.
Device large_gpu() {
  const Device device = opencl_device();
  const DeviceInfo info = device.info();
  if (info.kind != PLUGPU_DEVICE_KIND_GPU || info.max_allocation < five_gib + one_gib ||
      info.memory_total < 3 * five_gib) {
    skip("the first OpenCL device is no GPU with room for buffers of 5 GiB");
  }
  return device;
}

// Fills a stretch that begins one value after `offset`, and looks at the values around it too.
template <class T>
bool fills_exactly(Buffer<std::uint8_t>& buffer, std::size_t offset, std::size_t count, T value) {
  const BufferView<T> around(buffer.device(), reinterpret_cast<T*>(buffer.data() + offset),
                             count + 2);
  std::vector<T> expected(around.size());
  copy(around, expected);
  fill(around.view(1, count), value);
  std::fill_n(expected.begin() + 1, count, value);
  return around.to_vector() == expected;
}

void check_fills_at(Buffer<std::uint8_t>& buffer, std::size_t offset) {
  for (const std::size_t count : {1, 15, 16'384, 40'001}) {
    CAPTURE(offset, count);
    CHECK(fills_exactly(buffer, offset, count, std::uint8_t{7}));
    CHECK(fills_exactly(buffer, offset, count, std::uint16_t{0x0102}));
    CHECK(fills_exactly(buffer, offset, count, std::uint32_t{0x01020304}));
    CHECK(fills_exactly(buffer, offset, count, std::uint64_t{0x0102030405060708}));
    CHECK(fills_exactly(buffer, offset, count, std::array<std::uint32_t, 4>{1, 2, 3, 4}));
  }
}

TEST_CASE("a fill is exact beyond the reach of a driver's own command") {
  const Device device = disguised_device("gpu");
  const std::size_t offset = device.info().max_allocation > 3 * one_gib ? 2 * one_gib : one_gib;
  if (device.info().max_allocation < 2 * one_gib || under_sanitizer) {
    skip("the buffer is too large for the device, or for a sanitizer's shadow");
  }
  Buffer<std::uint8_t> buffer(device, offset + (1 << 20));  // Only its end is touched.
  check_fills_at(buffer, offset);
}

TEST_CASE("an OpenCL GPU fills, draws, sums and copies all of 5 GiB") {
  const Device device = large_gpu();
  constexpr std::size_t count = five_gib / sizeof(float) + 3;
  Buffer<float> values(device, count);
  fill(values, 2.0F);
  CHECK(norm(values) == std::sqrt(4.0 * count));
  fill(BufferView(device, reinterpret_cast<char*>(values.data()), count * sizeof(float)), char{0});
  CHECK(norm(values) == 0);

  Generator(1).uniform(values);
  std::vector<float> last(4);
  Generator on_host(1);
  on_host.skip(count - last.size());
  on_host.uniform(last);
  CHECK(values.view(count - last.size(), last.size()).to_vector() == last);

  Buffer<float> copied = Buffer<float>::zeroed(device, count);
  copy(copied, values);
  CHECK(norm(copied) == norm(values));
}

TEST_CASE("an OpenCL GPU fills, copies and launches at offsets past 2 and 4 GiB") {
  const Device device = large_gpu();
  const Module module =
      Module::compile(device, "__kernel void mark(__global uchar* p) { *p = 99; }");
  Buffer<std::uint8_t> buffer = Buffer<std::uint8_t>::zeroed(device, five_gib);
  Buffer<std::uint8_t> small(device, 6);
  PinnedBuffer<std::uint8_t> pinned(device, 6);
  Octets sent(20);
  for (const std::size_t offset : {2 * one_gib, 4 * one_gib, 4 * one_gib + one_gib / 2}) {
    CAPTURE(offset);
    check_fills_at(buffer, offset - 1024);
    const auto far = buffer.view(offset, sent.size());
    const auto first = static_cast<std::uint8_t>(offset >> 26);
    std::iota(sent.begin(), sent.end(), first);
    copy(far, sent);
    copy(small, far.view(0, 6));
    CHECK(small.to_vector() == Octets(sent.begin(), sent.begin() + 6));

    const Octets rows{sent[0], sent[1], sent[7], sent[8], sent[14], sent[15]};
    copy(MatrixView(small, 3, 2), MatrixView(far, 3, 2, 7));
    CHECK(small.to_vector() == rows);
    copy(MatrixView(pinned, 3, 2), MatrixView(far, 3, 2, 7));
    device.synchronize();
    CHECK(Octets(pinned.begin(), pinned.end()) == rows);
    fill(far, std::uint8_t{0});
    copy(MatrixView(far, 3, 2, 7), MatrixView(pinned, 3, 2));
    CHECK(far.view(14, 3).to_vector() == Octets{sent[14], sent[15], 0});

    copy(MatrixView(small, 2, 2), MatrixView(buffer, 2, 2, offset));
    CHECK(small.view(0, 4).to_vector() == Octets{0, 0, sent[0], sent[1]});

    const auto near = buffer.view(512, 6);
    copy(MatrixView(near, 3, 2), MatrixView(far, 3, 2, 7));
    CHECK(near.to_vector() == rows);

    module.kernel("mark").launch({}, far);
    CHECK(far.view(0, 1).to_vector() == Octets{99});
  }
}

}  // namespace
}  // namespace plugpu::test
