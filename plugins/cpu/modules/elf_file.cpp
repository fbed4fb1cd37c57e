#include "modules/elf_file.hpp"

#include <plugpu/sdk/error.hpp>

#include "cuda_hip/image_records.hpp"

// The header of this very file, from the linker.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace plugpu::cpu {
namespace {

using cuda_hip::elf_string;
using cuda_hip::entries_of;

void require_elf(bool condition) {
  if (!condition) {
    throw sdk::Error(PLUGPU_COMPILE_FAILED,
                     "the compiler did not give a 64-bit ELF object. Check the options and "
                     "PLUGPU_CPU_COMPILER");
  }
}

std::vector<ElfFile::Symbol> symbols_in(std::string_view bytes, const Elf64_Shdr& table,
                                        const std::vector<Elf64_Shdr>& headers) {
  std::vector<Elf64_Word> large_indices;
  for (const Elf64_Shdr& header : headers) {
    if (header.sh_type == SHT_SYMTAB_SHNDX) {
      large_indices = entries_of<Elf64_Word>(bytes, header);
    }
  }
  std::vector<ElfFile::Symbol> symbols;
  for (const Elf64_Sym& symbol : entries_of<Elf64_Sym>(bytes, table)) {
    std::uint32_t section = symbol.st_shndx;
    if (section >= SHN_LORESERVE) {
      section = section == SHN_XINDEX ? large_indices.at(symbols.size()) : 0;
    }
    require_elf(section < headers.size());
    symbols.push_back({.name = elf_string(bytes, headers.at(table.sh_link), symbol.st_name),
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
  require_elf(bytes.size() >= sizeof(Elf64_Ehdr) && bytes.starts_with(ELFMAG) &&
              bytes[EI_CLASS] == ELFCLASS64);
  const auto file = cuda_hip::record_at<Elf64_Ehdr>(bytes, 0);
  if (file.e_machine != __ehdr_start.e_machine) {
    throw sdk::Error(PLUGPU_COMPILE_FAILED, "the compiler does not give code for " PLUGPU_CPU_FAMILY
                                            ". Name one that does in PLUGPU_CPU_COMPILER");
  }
  const std::vector<Elf64_Shdr> headers = cuda_hip::elf_sections(bytes);
  require_elf(!headers.empty());
  // The first section holds an index that is too large for the file's header.
  const Elf64_Shdr& names =
      headers.at(file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : headers.front().sh_link);
  for (const Elf64_Shdr& header : headers) {
    sections.push_back({header, elf_string(bytes, names, header.sh_name), {}});
  }
  for (const Elf64_Shdr& header : headers) {
    if (header.sh_type == SHT_SYMTAB) {
      symbols = symbols_in(bytes, header, headers);
    } else if (header.sh_type == SHT_RELA) {
      for (const Elf64_Rela& relocation : entries_of<Elf64_Rela>(bytes, header)) {
        sections.at(header.sh_info)
            .references.push_back(static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info)));
      }
    }
  }
}

}  // namespace plugpu::cpu
