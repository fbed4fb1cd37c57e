#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {

TEST_CASE_METHOD(Machine, "a buffer frees its memory once, however it was moved") {
  const Device device = cpu.device(1);
  {
    Buffer<float> first(device, 100);
    const float* data = first.data();
    Buffer<float> second(device, 200);
    second = std::move(first);
    CHECK(device.memory_stats().live_allocations == 1);
    Buffer<float>& same = second;
    second = std::move(same);
    CHECK(second.data() == data);
    CHECK(second.size() == 100);
    CHECK(second.size_bytes() == 400);
  }
  CHECK(device.memory_stats().live_allocations == 0);
}

TEST_CASE_METHOD(Machine, "a buffer that was moved from is an empty one") {
  Buffer<float> source(cpu.device(1), 4);
  Buffer<float> target = std::move(source);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  CHECK(source.empty());
  CHECK(source.data() == nullptr);
  CHECK(source.to_vector().empty());
  CHECK_NOTHROW(fill(source, 1));
  CHECK(norm(source) == 0);
  CHECK(status_of([&] { copy(target, source); }) == Status::invalid_argument);
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_CASE("a buffer with no device is an empty range to every operation") {
  Buffer<float> none;
  CHECK(none.to_vector().empty());
  CHECK_NOTHROW(fill(none, 1));
  CHECK(norm(none) == 0);
  CHECK(rms_difference(none, {}) == 0);
}

TEST_CASE_METHOD(Machine, "a buffer can be freed early, or handed to the C API") {
  const Device device = cpu.device(0);
  Buffer<int> queued(device, 4);
  Buffer<int> waited(device, 4);
  Buffer<int> handed(device, 4);
  queued.reset();
  waited.synchronize_and_reset();
  int* memory = handed.release();
  CHECK(queued.size() + waited.size() + handed.size() == 0);
  CHECK(device.memory_stats().live_allocations == 1);
  CHECK(plugpu_memory_free(memory) == PLUGPU_OK);
}

TEST_CASE_METHOD(Machine, "a size whose bytes overflow is out of memory") {
  const Device device = cpu.device(0);
  // In bytes this wraps to 8.
  const std::size_t size = SIZE_MAX / sizeof(double) + 2;
  const Error error = error_of([&] { const Buffer<double> buffer(device, size); });
  CHECK(error.status() == Status::out_of_memory);
  CHECK(contains(error.what(), "cpu:0"));
  CHECK(status_of([&] { Buffer<double>::zeroed(device, size); }) == Status::out_of_memory);
  CHECK(status_of([&] { const PinnedBuffer<double> buffer(device, size); }) ==
        Status::out_of_memory);
  CHECK(status_of([&] { const Buffer<char> buffer(device, SIZE_MAX / 2); }) ==
        Status::out_of_memory);
}

TEST_CASE_METHOD(Machine, "a buffer holds any trivially copyable type") {
  struct Pixel {
    Pixel(char r, char g, char b) : red(r), green(g), blue(b) {}
    bool operator==(const Pixel&) const = default;
    char red;
    char green;
    char blue;
  };
  auto pixels = Buffer<Pixel>::zeroed(cpu.device(0), 2);
  fill(pixels.view(1, 1), {1, 2, 3});
  CHECK(pixels.to_vector() == std::vector<Pixel>{{0, 0, 0}, {1, 2, 3}});
  CHECK(Buffer<bool>::from(cpu.device(0), {true, false}).to_vector() == std::vector{true, false});
}

TEST_CASE_METHOD(Machine, "fill converts its value to the element type") {
  Buffer<float> values(cpu.device(0), 2);
  fill(values, 7);
  fill(values.view(1, 1), 1.5);
  CHECK(values.to_vector() == std::vector{7.0F, 1.5F});
}

TEST_CASE_METHOD(Machine, "a view stays within its parent") {
  const auto values = Buffer<int>::from(cpu.device(0), {0, 1, 2, 3, 4, 5});
  const BufferView middle = values.view(1, 4);
  CHECK(middle.view(1, 2).to_vector() == std::vector{2, 3});
  CHECK(middle.view(4, 0).empty());
  CHECK(status_of([&] { middle.view(1, 4); }) == Status::invalid_argument);
  CHECK(status_of([&] { middle.view(5, 0); }) == Status::invalid_argument);
  CHECK(status_of([&] { values.view(2, SIZE_MAX); }) == Status::invalid_argument);
}

TEST_CASE_METHOD(Machine, "a view wraps the host's own pointer, given a device") {
  std::array<float, 2> own{};
  fill(BufferView(cpu.device(0), own.data(), own.size()), 3);
  cpu.synchronize();
  CHECK(own == std::array{3.0F, 3.0F});
  CHECK(status_of([&] { BufferView(Device(), own.data(), 2); }) == Status::invalid_device);
  CHECK(status_of([&] { BufferView(cpu.device(0), own.data(), SIZE_MAX / 4 + 2); }) ==
        Status::invalid_argument);
}

TEST_CASE_METHOD(Machine, "copy and rms_difference take every kind of host range") {
  Buffer<float> buffer(fake.device(0), 2);
  const auto pushes = [&](auto&& source) {
    fill(buffer, 0);
    copy(buffer, source);
    return buffer.to_vector() == std::vector{1.0F, 2.0F} && rms_difference(buffer, source) == 0;
  };
  const std::array constant{1.0F, 2.0F};
  float plain[] = {1.0F, 2.0F};
  CHECK(pushes(constant));
  CHECK(pushes(plain));
  CHECK(pushes(std::span(constant)));
  CHECK(pushes(std::span<float>(plain)));
  CHECK(pushes(std::vector{1.0F, 2.0F}));

  std::vector<float> pulled(4);
  copy(std::span(pulled).first<2>(), std::as_const(buffer));
  copy(std::span(pulled).last(2), buffer.view());
  CHECK(pulled == std::vector{1.0F, 2.0F, 1.0F, 2.0F});
}

TEST_CASE_METHOD(Machine, "unequal sizes are refused with both sizes and places") {
  auto buffer = Buffer<float>::zeroed(fake.device(1), 31);
  const std::vector<float> host(47, 1.0F);
  const Error error = error_of([&] { copy(buffer, host); });
  CHECK(error.status() == Status::invalid_argument);
  CHECK(contains(error.what(), "47 elements on the host to 31 elements on fake:1"));
  CHECK(status_of([&] { rms_difference(buffer, host); }) == Status::invalid_argument);
  CHECK(norm(buffer) == 0);
}

TEST_CASE_METHOD(Machine, "a pinned buffer is a host range whose copies are only queued") {
  const Device device = fake.device(0);
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  Buffer<int> buffer(device, 3);
  PinnedBuffer<int> back(device, 3);
  std::fill(back.begin(), back.end(), 0);

  Gate gate(stream);
  {
    PinnedBuffer<int> source(device, 3);
    std::iota(source.begin(), source.end(), 5);
    copy(buffer, source);
  }
  copy(back, buffer);
  CHECK(back[2] == 0);
  gate.open();
  stream.synchronize();
  CHECK(back.span().back() == 7);
  CHECK(device.pinned_memory_stats().live_allocations == 1);
}

TEST_CASE_METHOD(Machine, "use_on keeps memory from being reused under another stream's work") {
  const Device device = cpu.device(0);
  const Stream other(device);
  Buffer<int> whole(device, 100);
  Buffer<int> part(device, 100);
  const std::array<const int*, 2> busy{whole.data(), part.data()};
  whole.use_on(other);
  part.view(10, 1).use_on(other);
  const Gate gate(other);
  whole.reset();
  part.reset();
  const Buffer<int> next(device, 100);
  CHECK(std::count(busy.begin(), busy.end(), next.data()) == 0);
}

TEST_CASE_METHOD(Machine, "a memory limit holds until it is lifted") {
  constexpr std::size_t limit = std::size_t{4} << 20;
  const Device device = fake.device(0);
  device.set_memory_limit(limit);
  CHECK(status_of([&] { const Buffer<char> buffer(device, 2 * limit); }) == Status::out_of_memory);
  device.set_memory_limit(std::nullopt);
  CHECK(Buffer<char>(device, 2 * limit).size() == 2 * limit);
  CHECK(device.memory_stats().peak_live_bytes >= 2 * limit);
  device.trim();
  device.reset_peak_memory();
  CHECK(device.memory_stats().peak_reserved_bytes == 0);
}

}  // namespace plugpu::test
