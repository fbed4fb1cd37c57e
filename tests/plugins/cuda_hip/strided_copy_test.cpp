#include <array>
#include <cstdint>
#include <vector>

#include "support/driver.hpp"

namespace plugpu::test {
namespace {

VENDOR_CASE("rows that are further apart than the driver's greatest pitch are copied") {
  const Driver driver(vendor);
  constexpr std::size_t stride = (std::size_t{1} << 31) + 1;
  Buffer<char> far_apart(driver.device(0), stride + 2);
  const std::array<char, 4> sent{1, 2, 3, 4};
  copy(MatrixView(far_apart, 2, 2, stride), MatrixView(sent, 2, 2));
  CHECK(far_apart.view(0, 2).to_vector() == std::vector<char>{1, 2});
  CHECK(far_apart.view(stride, 2).to_vector() == std::vector<char>{3, 4});
}

VENDOR_CASE("more rows than one call of the driver takes are copied") {
  const Driver driver(vendor);
  constexpr std::size_t rows = (std::size_t{1} << 19) + 3;
  std::vector<std::uint8_t> sent(2 * rows);
  std::vector<std::uint8_t> expected(3 * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    expected[3 * row] = sent[2 * row] = static_cast<std::uint8_t>(row % 251 + 1);
  }
  const auto from = Buffer<std::uint8_t>::from(driver.device(0), sent);
  auto to = Buffer<std::uint8_t>::zeroed(driver.device(0), expected.size());
  copy(MatrixView(to, rows, 1, 3), MatrixView(from, rows, 1, 2));
  CHECK((to.to_vector() == expected));
}

}  // namespace
}  // namespace plugpu::test
