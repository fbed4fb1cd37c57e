#include "ops/prelude.hpp"

namespace plugpu::core {
namespace {

constexpr plugpu_source_header embedded_prelude[] = {
#include <prelude.inc>
};

}  // namespace

std::span<const plugpu_source_header> prelude_headers() noexcept {
  return embedded_prelude;
}

}  // namespace plugpu::core
