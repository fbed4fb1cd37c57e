#pragma once

// One product of matrices on one thread, in blocks that fit the caches.

#include <plugpu/abi/types.h>

#include <cstdint>

#include "paths.hpp"

namespace plugpu::cpu {

inline std::uint64_t divide_up(std::uint64_t total, std::uint64_t step) {
  return (total + step - 1) / step;
}

// The length of a piece, in whole tiles, that cuts `total` into at most `pieces`.
inline std::uint64_t piece_length(std::uint64_t total, std::uint64_t pieces, std::uint64_t tile) {
  return divide_up(divide_up(total, pieces), tile) * tile;
}

struct Rectangle {
  std::uint64_t row;
  std::uint64_t column;
  std::uint64_t rows;
  std::uint64_t columns;
};

// The product that gives only `area` of c, cut off at its edges. k is not 0.
plugpu_matrix_product part_of(plugpu_matrix_product product, const Rectangle& area);

// For a single product whose k is not 0. The caller sets the default floating-point environment.
void multiply_on_caller(const GemmPath& path, const plugpu_matrix_product& product) noexcept;

}  // namespace plugpu::cpu
