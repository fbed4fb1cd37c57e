#include "modules/thread_locals.hpp"

#include <algorithm>

#include "modules/address_sanitizer.hpp"
#include "modules/elf_file.hpp"

namespace plugpu::cpu {

ThreadLocals ThreadLocals::to_guard_in(std::string_view object) {
  ThreadLocals locals;
  if (!has_address_sanitizer() || object.find("__asan_init") == std::string_view::npos) {
    return locals;
  }
  const ElfFile file(object);
  std::uint64_t start = UINT64_MAX;
  for (const ElfFile::Section& section : file.sections) {
    if ((section.header.sh_flags & SHF_TLS) != 0) {
      start = std::min(start, section.header.sh_addr);
      locals.size = section.header.sh_addr + section.header.sh_size - start;
    }
  }
  for (const ElfFile::Symbol& symbol : file.symbols) {
    if (symbol.name == "__plugpu_anchor") {
      locals.anchor = symbol.value;
    } else if (symbol.name == "__plugpu_dynamic") {
      locals.dynamic = symbol.value;
    } else if (symbol.type == STT_TLS && symbol.size != 0) {
      locals.objects.push_back({symbol.value, symbol.size});
    }
  }
  return locals;
}

}  // namespace plugpu::cpu
