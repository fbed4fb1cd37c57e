#include "modules/elf_file.hpp"

#include <plugpu/sdk/error.hpp>

#include <cstring>

// The header of this very file, from the linker.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace plugpu::cpu {
namespace {

void require_elf(bool condition) {
  if (!condition) {
    throw sdk::Error(PLUGPU_COMPILE_FAILED,
                     "the compiler did not give a 64-bit ELF object. Check the options and "
                     "PLUGPU_CPU_COMPILER");
  }
}

template <typename Record>
std::vector<Record> records_at(std::string_view bytes, std::uint64_t offset, std::uint64_t count) {
  require_elf(offset <= bytes.size() && count <= (bytes.size() - offset) / sizeof(Record));
  std::vector<Record> records(count);
  bytes.copy(reinterpret_cast<char*>(records.data()), count * sizeof(Record), offset);
  return records;
}

template <typename Record>
std::vector<Record> records_in(std::string_view bytes, const Elf64_Shdr& section) {
  return records_at<Record>(bytes, section.sh_offset, section.sh_size / sizeof(Record));
}

std::string_view text_at(std::string_view bytes, const Elf64_Shdr& strings, std::uint32_t offset) {
  require_elf(strings.sh_offset < bytes.size() && offset < bytes.size() - strings.sh_offset);
  const std::string_view rest = bytes.substr(strings.sh_offset + offset);
  return rest.substr(0, rest.find('\0'));
}

std::vector<ElfFile::Symbol> symbols_in(std::string_view bytes, const Elf64_Shdr& table,
                                        const std::vector<Elf64_Shdr>& headers) {
  std::vector<Elf64_Word> large_indices;
  for (const Elf64_Shdr& header : headers) {
    if (header.sh_type == SHT_SYMTAB_SHNDX) {
      large_indices = records_in<Elf64_Word>(bytes, header);
    }
  }
  std::vector<ElfFile::Symbol> symbols;
  for (const Elf64_Sym& symbol : records_in<Elf64_Sym>(bytes, table)) {
    std::uint32_t section = symbol.st_shndx;
    if (section >= SHN_LORESERVE) {
      section = section == SHN_XINDEX ? large_indices.at(symbols.size()) : 0;
    }
    require_elf(section < headers.size());
    symbols.push_back({.name = text_at(bytes, headers.at(table.sh_link), symbol.st_name),
                       .section = section,
                       .value = symbol.st_value,
                       .size = symbol.st_size,
                       .type = ELF64_ST_TYPE(symbol.st_info) + 0U,
                       .is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
  return symbols;
}

}  // namespace

ElfFile::ElfFile(std::string_view bytes) {
  const auto file = records_at<Elf64_Ehdr>(bytes, 0, 1).front();
  require_elf(bytes.starts_with(ELFMAG) && file.e_ident[EI_CLASS] == ELFCLASS64);
  if (file.e_machine != __ehdr_start.e_machine) {
    throw sdk::Error(PLUGPU_COMPILE_FAILED, "the compiler does not give code for " PLUGPU_CPU_FAMILY
                                            ". Name one that does in PLUGPU_CPU_COMPILER");
  }
  // The first section holds the numbers that are too large for the file's header.
  const auto first = records_at<Elf64_Shdr>(bytes, file.e_shoff, 1).front();
  const auto headers =
      records_at<Elf64_Shdr>(bytes, file.e_shoff, file.e_shnum != 0 ? file.e_shnum : first.sh_size);
  const Elf64_Shdr& names =
      headers.at(file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : first.sh_link);
  for (const Elf64_Shdr& header : headers) {
    sections.push_back({header, text_at(bytes, names, header.sh_name), {}});
  }
  for (const Elf64_Shdr& header : headers) {
    if (header.sh_type == SHT_SYMTAB) {
      symbols = symbols_in(bytes, header, headers);
    } else if (header.sh_type == SHT_RELA) {
      for (const Elf64_Rela& relocation : records_in<Elf64_Rela>(bytes, header)) {
        sections.at(header.sh_info)
            .references.push_back(static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info)));
      }
    }
  }
}

}  // namespace plugpu::cpu
