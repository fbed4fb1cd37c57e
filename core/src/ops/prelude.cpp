#include "ops/prelude.hpp"

namespace plugpu::core {
namespace {

constexpr plugpu_header embedded_prelude[] = {
#include <prelude.inc>
};

}  // namespace

std::span<const plugpu_header> prelude_headers() noexcept {
  return embedded_prelude;
}

}  // namespace plugpu::core
