#pragma once

// hipDeviceProp_t as each runtime fills it, whichever headers are installed. Only the architecture
// is written. The rest is rubbish, so that a reader with the wrong layout finds no empty text.

#include <cstddef>
#include <cstring>
#include <string>

namespace standin::hip {

struct PropertyLayout {
  std::size_t size;
  std::size_t architecture_offset;
};

inline constexpr PropertyLayout rocm5_layout{792, 396};
inline constexpr PropertyLayout rocm6_layout{1472, 1160};

inline void write_properties(void* properties, PropertyLayout layout,
                             const std::string& architecture) {
  std::memset(properties, '?', layout.size);
  std::memcpy(static_cast<char*>(properties) + layout.architecture_offset, architecture.c_str(),
              architecture.size() + 1);
}

}  // namespace standin::hip
