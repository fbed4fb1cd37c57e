#include "cuda_hip/image_records.hpp"

#include <plugpu/sdk/error.hpp>

namespace plugpu::cuda_hip {

void refuse_image(const std::string& reason) {
  throw sdk::Error(PLUGPU_BAD_DATA, "the binary " + reason);
}

std::string_view part_of(std::string_view image, std::uint64_t offset, std::uint64_t size) {
  if (offset > image.size() || size > image.size() - offset) {
    refuse_image("is cut short or damaged: it ends at byte " + std::to_string(image.size()) +
                 " but describes " + std::to_string(size) + " bytes at " + std::to_string(offset));
  }
  return image.substr(offset, size);
}

std::vector<Elf64_Shdr> elf_sections(std::string_view image) {
  const auto header = record_at<Elf64_Ehdr>(image, 0);
  std::uint64_t count = header.e_shnum;
  if (count == 0 && header.e_shoff != 0) {
    // A count that is too large for the header is kept in the first section.
    count = record_at<Elf64_Shdr>(image, header.e_shoff).sh_size;
  }
  return table_at<Elf64_Shdr>(image, header.e_shoff, count, header.e_shentsize);
}

std::string_view elf_string(std::string_view image, const Elf64_Shdr& strings,
                            std::uint64_t offset) {
  const std::string_view all = part_of(image, strings.sh_offset, strings.sh_size);
  return offset < all.size() ? all.substr(offset, all.find('\0', offset) - offset) : "";
}

std::vector<std::string_view> bundled_elf_files(std::string_view image) {
  struct Entry {
    std::uint64_t offset;
    std::uint64_t size;
    std::uint64_t name_size;
  };
  std::vector<std::string_view> files;
  const auto count = record_at<std::uint64_t>(image, bundle_magic.size());
  std::uint64_t position = bundle_magic.size() + sizeof count;
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto entry = record_at<Entry>(image, position);
    position += sizeof entry;
    position += part_of(image, position, entry.name_size).size();
    const std::string_view code = part_of(image, entry.offset, entry.size);
    if (code.starts_with(elf_magic)) {
      files.push_back(code);
    }
  }
  return files;
}

}  // namespace plugpu::cuda_hip
