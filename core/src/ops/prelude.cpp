#include "ops/prelude.hpp"

#include <string>

#include "base/checksum.hpp"
#include "base/lock.hpp"

namespace plugpu::core {
namespace {

constexpr plugpu_source_header embedded_prelude[] = {
#include <prelude.inc>
};

struct PreludeChecksum {
  PreludeChecksum() {
    std::string texts;
    for (const plugpu_source_header& header : embedded_prelude) {
      texts += header.text;
    }
    value = checksum(texts);
  }

  std::uint64_t value;
};

}  // namespace

std::span<const plugpu_source_header> prelude_headers() noexcept {
  return embedded_prelude;
}

std::uint64_t prelude_checksum() {
  return immortal<PreludeChecksum>().value;
}

}  // namespace plugpu::core
