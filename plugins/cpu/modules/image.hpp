#pragma once

// An image is a shared object with a trailer. It is stored data, so the trailer never changes. The
// version is in the object's own table: see <plugpu/kernel/cpu_abi.cuh>.

#include <cstdint>
#include <string>
#include <string_view>

namespace plugpu::cpu {

struct Image {
  std::string_view object;
  std::string target;
  std::uint64_t frame_bytes = 0;  // The stack that its own functions may need, without recursion.
};

std::string encode_image(const Image& image);

// Throws PLUGPU_BAD_DATA. The dynamic linker would crash on a damaged object.
Image decode_image(std::string_view bytes);

}  // namespace plugpu::cpu
