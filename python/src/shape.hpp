#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace plugpu::python {

// An array's lengths. The usual few need no allocation, which would be an eighth of Array.empty.
class Shape {
 public:
  explicit Shape(std::size_t rank = 0) : rank_(rank) {
    if (rank > few_.size()) {
      many_.resize(rank);
    }
  }

  explicit Shape(std::span<const std::int64_t> given) : Shape(given.size()) {
    std::ranges::copy(given, lengths().begin());
  }

  [[nodiscard]] std::span<std::int64_t> lengths() {
    return {many_.empty() ? few_.data() : many_.data(), rank_};
  }

  [[nodiscard]] std::span<const std::int64_t> lengths() const {
    return {many_.empty() ? few_.data() : many_.data(), rank_};
  }

 private:
  std::size_t rank_;
  std::array<std::int64_t, 4> few_{};
  std::vector<std::int64_t> many_;
};

}  // namespace plugpu::python
