// `plugpu check` has the exactness of every route. These are the core's own decisions.

#include <algorithm>
#include <array>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "core/fixture.hpp"
#include "support/mapped_pages.hpp"

using namespace plugpu;
using namespace plugpu::test;

namespace {

Status strided_status(Device to, void* destination, std::size_t destination_stride, Device from,
                      const void* source, std::size_t source_stride, std::size_t row_size,
                      std::size_t rows) {
  return static_cast<Status>(plugpu_copy_strided(to.handle(), destination, destination_stride,
                                                 from.handle(), source, source_stride, row_size,
                                                 rows));
}

// The first `columns` of each row.
Words packed_rows(std::span<const std::uint32_t> words, std::size_t rows, std::size_t columns,
                  std::size_t stride) {
  Words packed(rows * columns);
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(&words[row * stride], columns, &packed[row * columns]);
  }
  return packed;
}

// Slides three rows past three others, and counts the places where a copy is judged wrongly.
std::size_t misjudged_overlaps(std::size_t size, std::size_t to_stride, std::size_t from_stride) {
  constexpr std::size_t rows = 3;
  constexpr std::size_t from = 25;
  std::array<char, 80> memory{};
  std::size_t mistakes = 0;
  for (std::size_t to = 0; to <= 2 * from; ++to) {
    std::set<std::size_t> touched;
    for (std::size_t at = 0; at < rows * size; ++at) {
      touched.insert(to + at / size * to_stride + at % size);
      touched.insert(from + at / size * from_stride + at % size);
    }
    const Status status =
        strided_status({}, &memory[to], to_stride, {}, &memory[from], from_stride, size, rows);
    const bool are_apart = touched.size() == 2 * rows * size;
    mistakes += status == (are_apart ? Status::ok : Status::invalid_argument) ? 0 : 1;
  }
  return mistakes;
}

}  // namespace

TEST_CASE("a strided copy is refused exactly if a row of one side meets one of the other") {
  for (std::size_t size = 1; size <= 3; ++size) {
    for (std::size_t to_stride = size; to_stride <= 8; ++to_stride) {
      for (std::size_t from_stride = size; from_stride <= 8; ++from_stride) {
        CAPTURE(size, to_stride, from_stride);
        CHECK(misjudged_overlaps(size, to_stride, from_stride) == 0);
      }
    }
  }
}

TEST_CASE("a strided copy that does not fit is refused, and writes nothing") {
  const Device device = cpu_device();
  Buffer<char> target = Buffer<char>::zeroed(device, 100);
  const std::vector<char> host(1000, 1);
  const auto upload = [&](std::size_t stride, std::size_t row_size, std::size_t rows) {
    return strided_status(device, target.data(), stride, {}, host.data(), 0, row_size, rows);
  };
  CHECK(upload(30, 11, 4) == Status::invalid_argument);
  CHECK(upload(9, 10, 2) == Status::invalid_argument);
  CHECK(upload(SIZE_MAX / 2 + 1, 1, 3) == Status::invalid_argument);
  CHECK(upload(0, SIZE_MAX / 2 + 2, 2) == Status::invalid_argument);
  CHECK(upload(0, SIZE_MAX, 1) == Status::invalid_argument);
  CHECK(strided_status(device, nullptr, 4, {}, host.data(), 4, 2, 2) == Status::invalid_argument);
  CHECK(strided_status(device, nullptr, 4, {}, nullptr, 4, 2, 0) == Status::ok);
  CHECK(std::ranges::count(target.to_vector(), 0) == 100);
  CHECK(upload(30, 10, 4) == Status::ok);
  CHECK(std::ranges::count(target.to_vector(), 0) == 60);
}

TEST_CASE("matrices are copied if their shapes agree, and both or neither is transposed") {
  const Words from = counting(16);
  Words to(9);
  CHECK(status_of([&] { copy(MatrixView(to, 2, 3), MatrixView(from, 3, 2, 5)); }) ==
        Status::invalid_argument);
  CHECK(status_of([&] { copy(MatrixView(to, 3, 3), MatrixView(from, 3, 3, 5).transposed()); }) ==
        Status::invalid_argument);
  CHECK(to == Words(9));
  copy(MatrixView(to, 3, 2, 3).transposed(), MatrixView(from, 3, 2, 5).transposed());
  CHECK(to == Words{from[0], from[1], 0, from[5], from[6], 0, from[10], from[11], 0});
  copy(MatrixView(to, 1, 3, SIZE_MAX), MatrixView(from, 1, 3, SIZE_MAX / 4 + 2));
  CHECK(to[2] == from[2]);
}

TEST_CASE("many rows take one call of the plugin, or one each if it refuses") {
  const auto fake = start_fake();
  const Words words = counting(500 * 7);
  const auto from = Buffer<std::uint32_t>::from(fake.backend().device(0), words);
  for (const int index : {0, 1}) {
    Buffer<std::uint32_t> to(fake.backend().device(index), 500 * 3);
    fake.reset();
    copy(MatrixView(to, 500, 3), MatrixView(from, 500, 3, 7));
    CHECK(fake.count("strided_copy") == 1);
    CHECK(fake.count("copy") == 0);
    CHECK((to.to_vector() == packed_rows(words, 500, 3, 7)));

    fill(to, 0U);
    fake.fail("strided_copy", Status::unsupported, {.times = testing::Fake::always});
    copy(MatrixView(to, 500, 3), MatrixView(from, 500, 3, 7));
    CHECK(fake.count("copy") >= 500);
    CHECK((to.to_vector() == packed_rows(words, 500, 3, 7)));
  }
}

TEST_CASE("a strided copy touches no gap of ordinary memory, even without pinned memory") {
  const auto fake = start_fake();
  const Device device = fake.backend().device(0);
  const MappedPages pages(3);
  const std::size_t page = pages.part(0, 1).size();
  const Words expected = packed_rows(pages.all(), 2, page, 2 * page);
  pages.protect(1, 1, PROT_NONE);
  for (const bool can_pin : {false, true}) {
    fake.reset();
    if (!can_pin) {
      fake.fail("pinning_pin", Status::out_of_memory, {.times = testing::Fake::always});
    }
    Buffer<std::uint32_t> packed(device, 2 * page);
    copy(MatrixView(packed, 2, page), MatrixView(pages.all(), 2, page, 2 * page));
    std::ranges::fill(pages.part(2, 1), 0);
    copy(MatrixView(pages.all(), 2, page, 2 * page), MatrixView(packed, 2, page));
    CHECK((packed_rows(pages.all(), 2, page, 2 * page) == expected));
  }
}

TEST_CASE("a large strided copy stays within its staging memory, and gives that back") {
  const auto fake = start_fake("peer_copy");
  constexpr std::size_t rows = 1500;
  constexpr std::size_t columns = 4001;
  constexpr std::size_t stride = columns + 2;
  const Words words = counting(rows * stride);
  Buffer<std::uint32_t> first(fake.backend().device(0), rows * stride);
  Buffer<std::uint32_t> second(fake.backend().device(1), rows * stride);
  Words back(rows * columns);
  copy(MatrixView(first, rows, columns, stride), MatrixView(words, rows, columns, stride));
  copy(MatrixView(second, rows, columns, stride), MatrixView(first, rows, columns, stride));
  copy(MatrixView(back, rows, columns), MatrixView(second, rows, columns, stride));
  CHECK((back == packed_rows(words, rows, columns, stride)));
  for (const Device device : {first.device(), second.device()}) {
    device.synchronize();
    CHECK(device.pinned_memory_stats().peak_live_bytes <= 16 * mib);
    CHECK(eventually([&] { return device.pinned_memory_stats().live_bytes == 0; }));
  }
}

TEST_CASE("strided uploads read their source at once, and pile up no staging memory") {
  const auto fake = start_fake();
  const Device device = fake.backend().device(0);
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  constexpr std::size_t uploads = 12;
  constexpr std::size_t rows = 256;
  constexpr std::size_t columns = 1024;
  constexpr std::size_t size = rows * columns;
  Buffer<std::uint32_t> all(device, uploads * size);
  Words words(2 * size);
  for (std::uint32_t index = 0; index < uploads; ++index) {
    stream.enqueue([] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); });
    std::ranges::fill(words, index);
    copy(MatrixView(all.view(index * size, size), rows, columns),
         MatrixView(words, rows, columns, 2 * columns));
  }
  CHECK(device.pinned_memory_stats().peak_live_bytes < uploads / 2 * size * sizeof(std::uint32_t));
  for (std::uint32_t index = 0; index < uploads; ++index) {
    CHECK(all_are(all.view(index * size, size).to_vector(), index));
  }
}

TEST_CASE("a strided copy is only queued across the edges of pinned ranges") {
  const auto fake = start_fake();
  const Device device = fake.backend().device(0);
  const MappedPages pages(4);
  const PinnedRange front(device, pages.part(0, 1));
  const PinnedRange middle(device, pages.part(1, 1));
  const PinnedRange back(device, pages.part(2, 2));
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  // With pages of 4 KiB, one edge cuts a row and the other a gap.
  constexpr std::size_t columns = 30;
  constexpr std::size_t stride = 100;
  const std::size_t rows = pages.all().size() / stride;
  Buffer<std::uint32_t> packed(device, rows * columns);
  Gate gate(stream);
  copy(MatrixView(packed, rows, columns), MatrixView(pages.all(), rows, columns, stride));
  std::ranges::reverse(pages.all());
  gate.open();
  CHECK((packed.to_vector() == packed_rows(pages.all(), rows, columns, stride)));
}
