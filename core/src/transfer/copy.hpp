#pragma once

#include "transfer/queued_copy.hpp"

namespace plugpu::core {

// As plugpu_copy_strided, and below as plugpu_copy with a size that is not 0.
void copy(const Region& destination, const Region& source);

inline void copy(Place destination, Place source, std::size_t size) {
  copy(Region(destination, size), Region(source, size));
}

}  // namespace plugpu::core
