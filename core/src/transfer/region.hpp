#pragma once

#include <algorithm>
#include <cstddef>

#include "backend/records.hpp"

// Where the bytes of a copy lie, and how to cut them up.
namespace plugpu::core {

// One end of a copy. A null device is host memory.
struct Place {
  Device* device;
  std::byte* data;

  Place(Device* its_device, const void* its_data) noexcept
      : device(its_device), data(static_cast<std::byte*>(const_cast<void*>(its_data))) {}

  [[nodiscard]] Place operator+(std::size_t offset) const noexcept {
    return {device, data + offset};
  }
  [[nodiscard]] std::int32_t index() const noexcept {
    return device != nullptr ? device->index : PLUGPU_HOST_INDEX;
  }
};

// Some bytes of some rows.
struct Window {
  std::size_t first_row;
  std::size_t rows;
  std::size_t first_byte;
  std::size_t row_size;
};

// Rows of bytes, perhaps with gaps between them. It is never empty, and the stride is at least the
// size of a row. The two regions of a copy have the same rows and row size.
struct Region {
  Region(Place its_start, std::size_t size) noexcept : Region(its_start, 1, size, size) {}
  Region(Place its_start, std::size_t its_rows, std::size_t its_row_size,
         std::size_t its_stride) noexcept
      : start(its_start),
        rows(its_rows),
        row_size(its_row_size),
        stride(its_rows > 1 ? its_stride : its_row_size) {}

  [[nodiscard]] bool has_gaps() const noexcept { return stride != row_size; }
  [[nodiscard]] std::size_t size() const noexcept { return rows * row_size; }

  // From the first byte to the last, gaps included.
  [[nodiscard]] std::size_t span() const noexcept { return (rows - 1) * stride + row_size; }

  [[nodiscard]] Place row(std::size_t index) const noexcept { return start + index * stride; }
  [[nodiscard]] Region part(const Window& window) const noexcept {
    return {row(window.first_row) + window.first_byte, window.rows, window.row_size, stride};
  }

  // The same shape elsewhere, with no gaps.
  [[nodiscard]] Region packed_at(Place place) const noexcept {
    return {place, rows, row_size, row_size};
  }

  Place start;
  std::size_t rows;
  std::size_t row_size;
  std::size_t stride;
};

// Of a copy between a device and the host.
inline const Region& host_end(const Region& destination, const Region& source) noexcept {
  return destination.start.device == nullptr ? destination : source;
}

// Whether a byte is in a row of both.
bool overlap(const Region& a, const Region& b) noexcept;

// A region's shape, cut into pieces of a limited size: each is whole rows, or a part of one row.
class Pieces {
 public:
  Pieces(const Region& region, std::size_t limit) noexcept
      : rows_(region.rows),
        row_size_(region.row_size),
        height_(std::clamp<std::size_t>(limit / row_size_, 1, rows_)),
        width_(std::min(limit, row_size_)),
        across_((row_size_ - 1) / width_ + 1) {}

  [[nodiscard]] std::size_t count() const noexcept { return ((rows_ - 1) / height_ + 1) * across_; }

  [[nodiscard]] Window operator[](std::size_t index) const noexcept {
    const std::size_t row = index / across_ * height_;
    const std::size_t byte = index % across_ * width_;
    return {row, std::min(height_, rows_ - row), byte, std::min(width_, row_size_ - byte)};
  }

  // For pieces that take turns in some slots: a slot's size, and the memory that they need.
  [[nodiscard]] std::size_t slot_size() const noexcept { return height_ * width_; }
  [[nodiscard]] std::size_t room_for(std::size_t slots) const noexcept {
    if (count() > slots) {
      return slots * slot_size();
    }
    const Window last = (*this)[count() - 1];
    return (count() - 1) * slot_size() + last.rows * last.row_size;
  }

 private:
  std::size_t rows_;
  std::size_t row_size_;
  std::size_t height_;
  std::size_t width_;
  std::size_t across_;
};

// Calls `visit` with the windows that hold what the rows have from offset `at` of the span to
// offset `end`. There are at most three.
template <typename Visit>
void for_each_window(const Region& region, std::size_t at, std::size_t end, Visit visit) {
  while (at < end) {
    const std::size_t row = at / region.stride;
    const std::size_t byte = at % region.stride;
    Window window{row, 1, byte, 0};
    if (byte < region.row_size) {
      window.row_size = std::min(region.row_size - byte, end - at);
      if (window.row_size == region.row_size) {
        window.rows += (end - at - region.row_size) / region.stride;
      }
      visit(window);
    }
    at = (row + window.rows) * region.stride;
  }
}

}  // namespace plugpu::core
