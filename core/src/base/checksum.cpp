#include "base/checksum.hpp"

// Compiled in, as fmt is.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace plugpu::core {

std::uint64_t checksum(std::string_view bytes) noexcept {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace plugpu::core
