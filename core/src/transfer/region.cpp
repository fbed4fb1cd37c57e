#include "transfer/region.hpp"

#include <cstdint>

namespace plugpu::core {

bool overlap(const Region& a, const Region& b) noexcept {
  const auto address = [](const Region& one) {
    return reinterpret_cast<std::uintptr_t>(one.start.data);
  };
  const Region& lower = address(a) < address(b) ? a : b;
  const Region& upper = address(a) < address(b) ? b : a;
  // With equal strides, every row lies in its gap as the first does.
  const std::size_t rows = upper.stride == lower.stride ? 1 : upper.rows;
  std::size_t at = address(upper) - address(lower);
  for (std::size_t row = 0; row < rows && at < lower.span(); ++row, at += upper.stride) {
    const std::size_t byte = at % lower.stride;
    if (byte < lower.row_size || lower.stride - byte < upper.row_size) {
      return true;
    }
  }
  return false;
}

}  // namespace plugpu::core
