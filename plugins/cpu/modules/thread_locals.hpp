#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace plugpu::cpu {

// The layout of an image's thread-locals, as offsets from their start.
struct ThreadLocals {
  struct Object {
    std::uint64_t offset;
    std::uint64_t size;
  };

  // Empty unless the program has ASan and the object was compiled for it.
  static ThreadLocals to_guard_in(std::string_view object);

  std::uint64_t size = 0;
  std::uint64_t anchor = 0;              // Of what the table's `thread_anchor` gives.
  std::optional<std::uint64_t> dynamic;  // Of the `extern __shared__` arrays.
  std::vector<Object> objects;           // All the others.
};

}  // namespace plugpu::cpu
