#include "cuda_hip/image_check.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "cuda_hip/image_records.hpp"

namespace plugpu::cuda_hip {
namespace {

void check_elf(std::string_view image) {
  const auto header = record_at<Elf64_Ehdr>(image, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    refuse_image("is not a 64-bit little-endian ELF file");
  }
  for (const auto& segment :
       table_at<Elf64_Phdr>(image, header.e_phoff, header.e_phnum, header.e_phentsize)) {
    part_of(image, segment.p_offset, segment.p_filesz);
  }
  for (const Elf64_Shdr& section : elf_sections(image)) {
    // Some of the vendors' own section types have no bytes in the file.
    if (section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS &&
        section.sh_type < SHT_LOPROC) {
      part_of(image, section.sh_offset, section.sh_size);
    }
  }
}

void check_fatbin(std::string_view image) {
  struct Header {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_size;
    std::uint64_t body_size;
  };
  struct Entry {
    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_size;
    std::uint64_t payload_size;
  };
  const auto header = record_at<Header>(image, 0);
  std::string_view rest = part_of(image, header.header_size, header.body_size);
  while (!rest.empty()) {
    const auto entry = record_at<Entry>(rest, 0);
    if (entry.header_size < sizeof entry) {
      refuse_image("has a damaged fatbin entry");
    }
    part_of(rest, entry.header_size, entry.payload_size);
    rest.remove_prefix(entry.header_size + entry.payload_size);
  }
}

void check_compressed_bundle(std::string_view image) {
  constexpr std::uint64_t size_offset = 8;
  const auto version = record_at<std::uint16_t>(image, compressed_bundle_magic.size());
  if (version == 2) {
    part_of(image, 0, record_at<std::uint32_t>(image, size_offset));
  } else if (version == 3) {
    part_of(image, 0, record_at<std::uint64_t>(image, size_offset));
  } else {
    refuse_image("is a compressed bundle of version " + std::to_string(version) +
                 ", whose size cannot be checked. Build it without --offload-compress");
  }
}

void check_text(std::string_view image) {
  constexpr std::size_t sample_size = 16;
  const auto is_control = [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
  };
  const std::string_view sample = image.substr(0, sample_size);
  if (std::any_of(sample.begin(), sample.end(), is_control)) {
    refuse_image("is not a cubin, a fatbin, PTX or a HIP code object");
  }
}

}  // namespace

void check_image(std::string_view image) {
  // A driver reads this many bytes to recognize the format.
  if (image.size() < sizeof(Elf64_Ehdr)) {
    refuse_image("is too short to hold a kernel: " + std::to_string(image.size()) + " bytes");
  }
  if (image.starts_with(elf_magic)) {
    check_elf(image);
  } else if (image.starts_with(fatbin_magic)) {
    check_fatbin(image);
  } else if (image.starts_with(bundle_magic)) {
    std::ranges::for_each(bundled_elf_files(image), check_elf);
  } else if (image.starts_with(compressed_bundle_magic)) {
    check_compressed_bundle(image);
  } else {
    check_text(image);
  }
}

}  // namespace plugpu::cuda_hip
