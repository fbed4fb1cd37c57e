#include "conformance/places.hpp"

#include <algorithm>
#include <array>
#include <plugpu/plugpu.hpp>

#include "conformance/expect.hpp"
#include "conformance/samples.hpp"

namespace plugpu::conformance {
namespace {

constexpr std::size_t copy_margin = 32;

// Known bytes in a place of any kind.
class Region {
 public:
  Region(Place place, const Bytes& contents) : place_(place) {
    switch (place.kind) {
      case Place::Kind::pageable:
        pageable_ = contents;
        data_ = pageable_.data();
        break;
      case Place::Kind::pinned:
        pinned_ = PinnedBuffer<Byte>(place.device, contents.size());
        data_ = pinned_.data();
        std::copy(contents.begin(), contents.end(), data_);
        break;
      case Place::Kind::device:
        on_device_ = Buffer<Byte>::from(place.device, contents);
        data_ = on_device_.data();
        break;
    }
  }

  [[nodiscard]] Byte* data() const { return data_; }

  [[nodiscard]] plugpu_device owner() const {
    return place_.kind == Place::Kind::device ? place_.device.handle() : PLUGPU_HOST;
  }

  [[nodiscard]] std::string name() const {
    if (place_.kind == Place::Kind::device) {
      return place_.device.to_string();
    }
    return place_.kind == Place::Kind::pinned ? "pinned memory" : "pageable memory";
  }

  // Waits no more than the API asks its users to.
  void expect_contents(const Bytes& expected, std::string_view what) const {
    switch (place_.kind) {
      case Place::Kind::pageable:
        expect_same(pageable_, expected, what);
        break;
      case Place::Kind::pinned:
        place_.device.current_stream().synchronize();
        expect_same(pinned_, expected, what);
        break;
      case Place::Kind::device:
        expect_same(on_device_.to_vector(), expected, what);
        break;
    }
  }

 private:
  Place place_;
  Bytes pageable_;
  PinnedBuffer<Byte> pinned_;
  Buffer<Byte> on_device_;
  Byte* data_ = nullptr;
};

struct CopyOffsets {
  std::size_t destination;
  std::size_t source;
};

void expect_exact_copy(Place destination, Place source, std::size_t size, CopyOffsets offsets) {
  const Bytes sent = sample<Byte>(offsets.source + size + copy_margin);
  Bytes expected = sample<Byte>(offsets.destination + size + copy_margin);
  const auto part = std::span(sent).subspan(offsets.source, size);
  const auto place = std::span(expected).subspan(offsets.destination, size);
  // A missed end must not hide behind a byte that happens to be right already.
  place.front() = static_cast<Byte>(~part.front());
  place.back() = static_cast<Byte>(~part.back());

  const Region from(source, sent);
  const Region to(destination, expected);
  check(plugpu_copy(to.owner(), to.data() + offsets.destination, from.owner(),
                    from.data() + offsets.source, size));
  std::copy(part.begin(), part.end(), place.begin());
  to.expect_contents(
      expected, fmt::format("after a copy of {} bytes from offset {} of {} to offset {} of {}",
                            size, offsets.source, from.name(), offsets.destination, to.name()));
}

// In bytes.
struct CopiedRows {
  std::size_t rows;
  std::size_t row_size;
  std::size_t destination_stride;
  std::size_t source_stride;
};

void expect_exact_strided_copy(Place destination, Place source, CopiedRows shape,
                               CopyOffsets offsets) {
  // The last row of the source ends where its memory does.
  const std::size_t gaps = std::max<std::size_t>(shape.rows, 1) - 1;
  const Bytes sent = sample<Byte>(offsets.source + gaps * shape.source_stride + shape.row_size);
  Bytes expected = sample<Byte>(offsets.destination + gaps * shape.destination_stride +
                                shape.row_size + copy_margin);
  const Region from(source, sent);
  const Region to(destination, expected);
  check(plugpu_copy_strided(to.owner(), to.data() + offsets.destination, shape.destination_stride,
                            from.owner(), from.data() + offsets.source, shape.source_stride,
                            shape.row_size, shape.rows));
  for (std::size_t row = 0; row < shape.rows; ++row) {
    std::copy_n(sent.data() + offsets.source + row * shape.source_stride, shape.row_size,
                expected.data() + offsets.destination + row * shape.destination_stride);
  }
  to.expect_contents(
      expected,
      fmt::format(
          "after a copy of {} rows of {} bytes from offset {} of {}, {} apart, to offset {} "
          "of {}, {} apart",
          shape.rows, shape.row_size, offsets.source, from.name(), shape.source_stride,
          offsets.destination, to.name(), shape.destination_stride));
}

}  // namespace

void expect_exact_copies(Place destination, Place source) {
  constexpr std::array<std::size_t, 9> sizes{1, 2, 3, 16, 255, 4096, 4097, 65539, 300001};
  constexpr std::array<CopyOffsets, 5> all_offsets{{{0, 0}, {1, 0}, {0, 3}, {7, 13}, {16, 4}}};
  for (const std::size_t size : sizes) {
    for (const CopyOffsets offsets : all_offsets) {
      expect_exact_copy(destination, source, size, offsets);
    }
  }
}

void expect_exact_large_copy(Place destination, Place source) {
  constexpr std::size_t size = 34 * mebibyte + 12345;
  constexpr CopyOffsets offsets{.destination = 5, .source = 3};
  expect_exact_copy(destination, source, size, offsets);
}

void expect_exact_strided_copies(Place destination, Place source) {
  constexpr std::array<CopiedRows, 10> shapes{{{0, 8, 16, 16},
                                               {3, 0, 16, 16},
                                               {1, 33, 64, 48},
                                               {3, 8, 32, 28},
                                               {101, 1, 2, 3},
                                               {17, 255, 255, 257},
                                               {17, 255, 1001, 255},
                                               {9, 64, 64, 64},
                                               {64, 512, 1024, 768},
                                               {35, 4099, 4100, 5003}}};
  constexpr std::array<CopyOffsets, 2> all_offsets{{{0, 0}, {7, 13}}};
  for (const CopiedRows shape : shapes) {
    for (const CopyOffsets offsets : all_offsets) {
      expect_exact_strided_copy(destination, source, shape, offsets);
    }
  }
}

void expect_exact_large_strided_copies(Place destination, Place source) {
  // Many rows to a staged piece, and then several pieces to a row.
  constexpr std::array<CopiedRows, 3> shapes{
      {{1100, 1001, 1024, 1003},
       {301, 30011, 30016, 30013},
       {2, 4 * mebibyte + 9, 4 * mebibyte + 10, 4 * mebibyte + 64}}};
  constexpr CopyOffsets offsets{.destination = 5, .source = 3};
  for (const CopiedRows shape : shapes) {
    expect_exact_strided_copy(destination, source, shape, offsets);
  }
}

}  // namespace plugpu::conformance
