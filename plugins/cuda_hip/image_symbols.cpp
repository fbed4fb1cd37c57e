#include "cuda_hip/image_symbols.hpp"

#include <algorithm>

#include "cuda_hip/image_records.hpp"

namespace plugpu::cuda_hip {
namespace {

void add_variable(ImageSymbols& symbols, std::string_view name) {
  const bool is_the_compilers = name.empty() || name.starts_with('$') || name.starts_with('.') ||
                                name.starts_with("__hip") || name.starts_with("__nv_reserved");
  if (!is_the_compilers) {
    symbols.variables.emplace_back(name);
  }
}

void add_elf_symbol(ImageSymbols& symbols, const Elf64_Sym& symbol, std::string_view name) {
  constexpr unsigned cuda_entry = 0x10;           // In st_other.
  constexpr unsigned cuda_object = 13;            // A type, in relocatable code.
  constexpr std::string_view descriptor = ".kd";  // Each of AMD's kernels has one.
  const unsigned type = ELF64_ST_TYPE(symbol.st_info);
  if (type == STT_FUNC && (symbol.st_other & cuda_entry) != 0) {
    symbols.kernels.emplace_back(name);
  } else if (type == STT_OBJECT && name.ends_with(descriptor)) {
    symbols.kernels.emplace_back(name.substr(0, name.size() - descriptor.size()));
  } else if (type == STT_OBJECT || type == cuda_object) {
    add_variable(symbols, name);
  }
}

void add_elf_symbols(ImageSymbols& symbols, std::string_view image) {
  // AMD's loader sees only the dynamic symbols.
  const bool is_amds = record_at<Elf64_Ehdr>(image, 0).e_machine == EM_AMDGPU;
  const std::vector<Elf64_Shdr> sections = elf_sections(image);
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != (is_amds ? SHT_DYNSYM : SHT_SYMTAB) || table.sh_link >= sections.size()) {
      continue;
    }
    for (const auto& symbol : entries_of<Elf64_Sym>(image, table)) {
      const std::string_view name = elf_string(image, sections[table.sh_link], symbol.st_name);
      if (symbol.st_shndx != SHN_UNDEF && !name.empty()) {
        add_elf_symbol(symbols, symbol, name);
      }
    }
  }
}

// Compilers put each declaration at the start of a line: ".visible .entry k(" and
// ".const .align 4 .b8 table[16] = {".
ImageSymbols ptx_symbols(std::string_view text) {
  ImageSymbols symbols;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const std::string_view kind = line.starts_with(".visible ") || line.starts_with(".weak ")
                                      ? line.substr(line.find(' ') + 1)
                                      : line;
    const bool is_kernel = kind.starts_with(".entry ");
    if (is_kernel || kind.starts_with(".global ") || kind.starts_with(".const ")) {
      std::string_view name = line.substr(0, line.find_first_of(is_kernel ? "({" : "[=;"));
      name = name.substr(0, name.find_last_not_of(" \t\r") + 1);
      name.remove_prefix(name.find_last_of(" \t") + 1);
      if (is_kernel) {
        symbols.kernels.emplace_back(name);
      } else {
        add_variable(symbols, name);
      }
    }
  }
  return symbols;
}

}  // namespace

std::optional<ImageSymbols> read_symbols(std::string_view image) {
  ImageSymbols symbols;
  if (image.starts_with(elf_magic)) {
    add_elf_symbols(symbols, image);
  } else if (image.starts_with(bundle_magic)) {
    for (const std::string_view file : bundled_elf_files(image)) {
      add_elf_symbols(symbols, file);
    }
  } else if (!image.starts_with(fatbin_magic) && !image.starts_with(compressed_bundle_magic) &&
             image.find(".target") != std::string_view::npos) {
    symbols = ptx_symbols(image);
  } else {
    return std::nullopt;
  }
  return symbols;
}

}  // namespace plugpu::cuda_hip
