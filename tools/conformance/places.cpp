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
      case Place::Kind::ordinary:
        ordinary_ = contents;
        data_ = ordinary_.data();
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
    return place_.kind == Place::Kind::pinned ? "pinned memory" : "ordinary memory";
  }

  // Waits no more than the API asks its users to.
  void expect_contents(const Bytes& expected, std::string_view what) const {
    switch (place_.kind) {
      case Place::Kind::ordinary:
        expect_same(ordinary_, expected, what);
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
  Bytes ordinary_;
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

}  // namespace plugpu::conformance
