#include "modules/image.hpp"

#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/record.hpp>

#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace plugpu::cpu {
namespace {

constexpr std::string_view image_magic = "plugpuCP";

// NOLINTBEGIN(modernize-avoid-c-arrays)
struct ImageTrailer {
  char target[48];
  std::uint64_t frame_bytes;
  char magic[image_magic.size()];
  std::uint64_t checksum;  // XXH3 of all that comes before it.
};
// NOLINTEND(modernize-avoid-c-arrays)

std::uint64_t checksum_of(std::string_view image) noexcept {
  return XXH3_64bits(image.data(), image.size() - sizeof(ImageTrailer::checksum));
}

}  // namespace

std::string encode_image(const Image& image) {
  ImageTrailer trailer{};
  sdk::write_text(trailer.target, image.target);
  trailer.frame_bytes = image.frame_bytes;
  image_magic.copy(trailer.magic, sizeof trailer.magic);
  std::string bytes(image.object);
  bytes.append(reinterpret_cast<const char*>(&trailer), sizeof trailer);
  const std::uint64_t checksum = checksum_of(bytes);
  std::memcpy(&bytes[bytes.size() - sizeof checksum], &checksum, sizeof checksum);
  return bytes;
}

Image decode_image(std::string_view bytes) {
  ImageTrailer trailer{};
  if (bytes.size() > sizeof trailer) {
    std::memcpy(&trailer, &bytes[bytes.size() - sizeof trailer], sizeof trailer);
  }
  if (std::string_view(trailer.magic, sizeof trailer.magic) != image_magic) {
    throw sdk::Error(PLUGPU_BAD_DATA,
                     "the binary is not an image for the CPU, or is cut short. "
                     "`plugpu compile --target cpu` makes one");
  }
  if (trailer.checksum != checksum_of(bytes)) {
    throw sdk::Error(PLUGPU_BAD_DATA, "the binary is damaged: its checksum does not match");
  }
  return {.object = bytes.substr(0, bytes.size() - sizeof trailer),
          .target = {trailer.target, strnlen(trailer.target, sizeof trailer.target)},
          .frame_bytes = trailer.frame_bytes};
}

}  // namespace plugpu::cpu
