#pragma once

// Reading the vendors' binaries, and the CPU plugin's objects. Whatever reaches past the end of one
// throws PLUGPU_BAD_DATA.

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace plugpu::cuda_hip {

inline constexpr std::string_view elf_magic = ELFMAG;
inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";
inline constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view compressed_bundle_magic = "CCOB";

[[noreturn]] void refuse_image(const std::string& reason);

std::string_view part_of(std::string_view image, std::uint64_t offset, std::uint64_t size);

template <class Record>
Record record_at(std::string_view image, std::uint64_t offset) {
  Record record{};
  std::memcpy(&record, part_of(image, offset, sizeof record).data(), sizeof record);
  return record;
}

template <class Entry>
std::vector<Entry> table_at(std::string_view image, std::uint64_t offset, std::uint64_t count,
                            std::uint64_t entry_size) {
  if (count != 0 && (entry_size != sizeof(Entry) || count > image.size())) {
    refuse_image("has a damaged ELF header");
  }
  const std::string_view bytes = part_of(image, offset, count * sizeof(Entry));
  std::vector<Entry> table(count);
  bytes.copy(reinterpret_cast<char*>(table.data()), bytes.size());
  return table;
}

std::vector<Elf64_Shdr> elf_sections(std::string_view image);

template <class Entry>
std::vector<Entry> entries_of(std::string_view image, const Elf64_Shdr& section) {
  return table_at<Entry>(image, section.sh_offset, section.sh_size / sizeof(Entry),
                         section.sh_entsize);
}

// Empty if `offset` is outside the section.
std::string_view elf_string(std::string_view image, const Elf64_Shdr& strings,
                            std::uint64_t offset);

// The code objects in one of clang's offload bundles.
std::vector<std::string_view> bundled_elf_files(std::string_view image);

}  // namespace plugpu::cuda_hip
