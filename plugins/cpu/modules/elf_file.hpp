#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace plugpu::cpu {

// The sections and symbols of a 64-bit ELF file, whose bytes it views.
struct ElfFile {
  struct Section {
    Elf64_Shdr header;
    std::string_view name;
    std::vector<std::uint32_t> references;  // The symbols that its relocations name.
  };

  struct Symbol {
    std::string_view name;
    std::uint32_t section;  // 0 if it is in none.
    std::uint64_t value;
    std::uint64_t size;
    unsigned type;  // STT_*
    bool is_local;
  };

  // Throws PLUGPU_COMPILE_FAILED if it is not such a file, and PLUGPU_BAD_DATA if it is cut short.
  explicit ElfFile(std::string_view bytes);

  std::vector<Section> sections;
  std::vector<Symbol> symbols;
};

}  // namespace plugpu::cpu
