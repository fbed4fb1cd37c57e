#include "loader/elf_check.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace plugpu::core {
namespace {

static_assert(sizeof(void*) == sizeof(Elf64_Addr), "plugpu is for 64-bit machines");

constexpr Elf64_Half native_machine =
#if defined(__x86_64__)
    EM_X86_64;
#elif defined(__aarch64__)
    EM_AARCH64;
#elif defined(__powerpc64__)
    EM_PPC64;
#elif defined(__riscv)
    EM_RISCV;
#else
    EM_NONE;  // Leaves the question to dlopen.
#endif

constexpr const char* copy_again = "Copy it again.";
constexpr const char* get_native_build = "Install the build for this machine's architecture.";
constexpr const char* build_shared = "Build the plugin with -shared -fPIC.";

std::string machine_name(Elf64_Half machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86_64";
    case EM_386:
      return "i386";
    case EM_AARCH64:
      return "aarch64";
    case EM_ARM:
      return "arm";
    case EM_PPC64:
      return "ppc64";
    case EM_RISCV:
      return "riscv";
    case EM_S390:
      return "s390";
    case EM_AMDGPU:
      return "amdgpu";
    default:
      return fmt::format("machine {}", machine);
  }
}

std::uint64_t saturating_end(std::uint64_t offset, std::uint64_t size) {
  return size > UINT64_MAX - offset ? UINT64_MAX : offset + size;
}

template <typename Part>
bool read_elf_part(const FileBytes& file, std::uint64_t offset, Part& part) {
  return saturating_end(offset, sizeof part) <= file.size &&
         file.read(file.source, offset, &part, sizeof part);
}

Problem truncated_elf(const FileBytes& file, const char* parts, std::uint64_t needed) {
  return problem(copy_again, "the file is truncated: it ends at byte {} but its {} need {}",
                 file.size, parts, needed);
}

Problem damaged_elf(const char* what) {
  return problem(copy_again, "the file is damaged: {}", what);
}

Problem foreign_file(std::string_view start) {
  if (start.starts_with("version https://git-lfs")) {
    return problem("Run `git lfs pull`.", "the file is a Git LFS pointer, not an ELF library");
  }
  if (start.starts_with("!<arch>")) {
    return problem(build_shared, "the file is a static archive, not an ELF shared library");
  }
  if (start.starts_with("MZ") || start.starts_with("\xcf\xfa\xed\xfe")) {
    return problem("Install the build for Linux.", "the file is for {}, not an ELF library",
                   start.starts_with("MZ") ? "Windows" : "macOS");
  }
  if (start.find_first_not_of('\0') == std::string_view::npos) {
    return problem(copy_again, "the file starts with zeros, not with an ELF header");
  }
  return problem("Replace it with the plugin itself, or remove it.",
                 "the file is not an ELF library: it starts with {}",
                 quoted_text(start.substr(0, EI_NIDENT)));
}

MaybeProblem check_elf_header(const FileBytes& file, const Elf64_Ehdr& header) {
  constexpr unsigned char native_order =
      std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  if (header.e_ident[EI_CLASS] == ELFCLASS32) {
    return problem(get_native_build, "wrong architecture: it is 32-bit, and this process 64-bit");
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_VERSION] != EV_CURRENT) {
    return damaged_elf("its ELF class or version is unknown");
  }
  if (header.e_ident[EI_DATA] != native_order) {
    return problem(get_native_build, "wrong architecture: it has the other byte order (endian)");
  }
  if (native_machine != EM_NONE && header.e_machine != native_machine) {
    return problem(get_native_build, "wrong architecture: it is for {}, and this process is {}",
                   machine_name(header.e_machine), machine_name(native_machine));
  }
  if (header.e_type != ET_DYN) {
    const char* kind = header.e_type == ET_EXEC ? "an executable" : "another kind of ELF file";
    return problem(build_shared, "it is {}, not a shared library",
                   header.e_type == ET_REL ? "an object file" : kind);
  }
  constexpr Elf64_Half most_segments = 256;
  if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum == 0 ||
      header.e_phnum > most_segments) {
    return damaged_elf("its program headers have an impossible size or count");
  }
  const std::uint64_t end = saturating_end(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  if (end > file.size) {
    return truncated_elf(file, "program headers", end);
  }
  return std::nullopt;
}

MaybeProblem check_elf_segments(const FileBytes& file, const Elf64_Ehdr& header,
                                Elf64_Phdr& dynamic) {
  std::uint64_t needed = 0;
  for (Elf64_Half index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_elf_part(file, header.e_phoff + index * sizeof segment, segment)) {
      return damaged_elf("its program headers cannot be read");
    }
    if (segment.p_type == PT_DYNAMIC) {
      dynamic = segment;
    } else if (segment.p_type != PT_LOAD) {
      continue;
    }
    if (segment.p_filesz > segment.p_memsz) {
      return damaged_elf("a segment is larger in the file than in memory");
    }
    if (segment.p_filesz != 0) {
      needed = std::max(needed, saturating_end(segment.p_offset, segment.p_filesz));
    }
  }
  if (needed > file.size) {
    return truncated_elf(file, "segments", needed);
  }
  if (dynamic.p_filesz < sizeof(Elf64_Dyn)) {
    return problem("Install the library itself.",
                   "it has no dynamic section, as if it held only debug symbols");
  }
  return std::nullopt;
}

// dlopen ignores the section headers. But linkers put them last, so they show a copy that stopped
// early, or one that set the file's size first and then never filled it.
MaybeProblem check_elf_tail(const FileBytes& file, const Elf64_Ehdr& header) {
  if (header.e_shoff == 0 || header.e_shnum < 2 || header.e_shentsize != sizeof(Elf64_Shdr)) {
    return std::nullopt;
  }
  const std::uint64_t end = saturating_end(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  std::array<char, sizeof(Elf64_Shdr)> last{};
  if (end > file.size || !read_elf_part(file, end - last.size(), last)) {
    return truncated_elf(file, "section headers", end);
  }
  if (last == decltype(last){}) {
    return damaged_elf("it ends in zeros, as after an interrupted copy");
  }
  return std::nullopt;
}

MaybeProblem check_elf_dynamic(const FileBytes& file, const Elf64_Phdr& dynamic) {
  constexpr std::uint64_t most_entries = 4096;
  const std::uint64_t count = std::min(dynamic.p_filesz / sizeof(Elf64_Dyn), most_entries);
  bool has_symbols = false;
  for (std::uint64_t index = 0; index < count; ++index) {
    Elf64_Dyn entry{};
    if (!read_elf_part(file, dynamic.p_offset + index * sizeof entry, entry) ||
        entry.d_tag == DT_NULL) {
      break;
    }
    if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) {
      return problem(build_shared, "it is an executable, not a shared library");
    }
    has_symbols = has_symbols || entry.d_tag == DT_SYMTAB;
  }
  if (!has_symbols) {
    return damaged_elf("its dynamic section is zeros, or names no symbol table");
  }
  return std::nullopt;
}

}  // namespace

MaybeProblem check_elf(const FileBytes& file) {
  if (file.size == 0) {
    return problem(copy_again, "the file is empty");
  }
  std::array<char, sizeof(Elf64_Ehdr)> bytes{};
  const std::string_view start(bytes.data(), std::min<std::uint64_t>(file.size, bytes.size()));
  if (!file.read(file.source, 0, bytes.data(), start.size())) {
    return damaged_elf("it cannot be read");
  }
  if (!start.starts_with(ELFMAG)) {
    return foreign_file(start);
  }
  if (start.size() < bytes.size()) {
    return truncated_elf(file, "ELF headers", bytes.size());
  }
  const auto header = std::bit_cast<Elf64_Ehdr>(bytes);
  Elf64_Phdr dynamic{};
  if (auto found = check_elf_header(file, header)) {
    return found;
  }
  if (auto found = check_elf_segments(file, header, dynamic)) {
    return found;
  }
  if (auto found = check_elf_tail(file, header)) {
    return found;
  }
  return check_elf_dynamic(file, dynamic);
}

}  // namespace plugpu::core
