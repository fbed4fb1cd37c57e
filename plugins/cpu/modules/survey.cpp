#include "modules/survey.hpp"

#include <plugpu/kernel/cpu_abi.cuh>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/line_directive.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "modules/elf_file.hpp"

namespace plugpu::cpu {
namespace {

// What `__global__` gives a function in the survey.
constexpr std::uint64_t kernel_alignment = 512;

// `__launch_bounds__` doubles it for 32 threads, and again for twice as many.
std::uint64_t max_threads_of(const ElfFile::Section& kernel) {
  const std::uint64_t factor = kernel.header.sh_addralign / kernel_alignment;
  return std::min<std::uint64_t>(factor > 1 ? 16 * factor : UINT64_MAX, PLUGPU_CPU_BLOCK_THREADS);
}

std::string listed_pointer(std::size_t index) {
  return "__plugpu_listed_" + std::to_string(index);
}

// Of the prelude or the compiler.
bool is_built_in(std::string_view symbol) {
  constexpr std::array starts{"_ZL9threadIdx", "_ZL8blockIdx", "_ZL8blockDim", "_ZL7gridDim",
                              "_ZL8warpSize",  "_ZN6plugpu",   "_ZNSt",        "_ZSt",
                              "_ZG",           "_ZT",          "__plugpu",     "__tls_guard"};
  return std::ranges::any_of(starts, [symbol](const char* it) { return symbol.starts_with(it); });
}

bool is_program_variable(const ElfFile::Symbol& symbol) {
  const bool is_in_function = symbol.name.starts_with("_ZZ");
  const bool is_made_up = symbol.name.find_first_of(".$") != std::string_view::npos ||
                          (symbol.is_local && !symbol.name.starts_with("_Z"));
  return symbol.type == STT_OBJECT && symbol.section != 0 && symbol.size != 0 && !is_in_function &&
         !is_made_up && !is_built_in(symbol.name);
}

bool is_read_only(const ElfFile::Section& section) {
  return (section.header.sh_flags & SHF_WRITE) == 0 || section.name.starts_with(".data.rel.ro");
}

// Of the function in that section, and of all that it calls.
std::uint64_t shared_bytes_reached(const ElfFile& file, std::uint32_t start,
                                   const std::vector<std::uint64_t>& shared_bytes) {
  std::uint64_t bytes = 0;
  std::set seen{start};
  for (std::vector pending{start}; !pending.empty();) {
    const std::uint32_t section = pending.back();
    pending.pop_back();
    bytes += shared_bytes[section];
    for (const std::uint32_t symbol : file.sections[section].references) {
      if (const std::uint32_t next = file.symbols.at(symbol).section; seen.insert(next).second) {
        pending.push_back(next);
      }
    }
  }
  return bytes;
}

}  // namespace

std::vector<std::string> survey_options() {
  return {"-O0",
          "-g0",
          "-fno-sanitize=all",
          "-fno-lto",
          "-Wno-attributes",
          "-ffunction-sections",
          "-fdata-sections",
          "-D__PLUGPU_CPU_SURVEY__=" + std::to_string(kernel_alignment)};
}

std::string instantiations(std::span<const char* const> listed) {
  std::string text = "\n\n" + sdk::detail::line_directive("the kernels to compile");
  for (std::size_t index = 0; index < listed.size(); ++index) {
    const std::string_view name = listed[index];
    text += "auto* " + listed_pointer(index) + (name.starts_with('&') ? " = " : " = &");
    text.append(name).append(";\n");
  }
  return text + "#ifndef __clang__\nchar __plugpu_by_gcc;\n#endif\n";
}

Survey read_survey(std::string_view object, std::span<const char* const> listed) {
  const ElfFile file(object);
  Survey survey;
  std::vector<std::uint64_t> shared_bytes(file.sections.size());
  std::map<std::uint32_t, std::string_view> kernel_in;
  std::map<std::string_view, std::uint32_t> section_of;
  for (const ElfFile::Symbol& symbol : file.symbols) {
    const ElfFile::Section& section = file.sections[symbol.section];
    section_of[symbol.name] = symbol.section;
    if (symbol.type == STT_FUNC && section.header.sh_addralign >= kernel_alignment &&
        symbol.name.find_first_of(".$") == std::string_view::npos) {
      kernel_in[symbol.section] = symbol.name;
    } else if (symbol.type == STT_TLS && symbol.section == 0) {
      survey.dynamic_arrays.emplace_back(symbol.name);
    } else if (symbol.type == STT_TLS && !is_built_in(symbol.name)) {
      shared_bytes[symbol.section] += symbol.size;
    } else if (is_program_variable(symbol)) {
      survey.variables.push_back(
          {std::string(symbol.name), symbol.size, symbol.is_local, is_read_only(section)});
    }
  }
  survey.is_by_gcc = section_of.contains("__plugpu_by_gcc");
  for (const auto& [section, symbol] : kernel_in) {
    survey.kernels.push_back({std::string(symbol),
                              shared_bytes_reached(file, section, shared_bytes),
                              max_threads_of(file.sections[section])});
  }
  for (std::size_t index = 0; index < listed.size(); ++index) {
    const auto& references = file.sections[section_of[listed_pointer(index)]].references;
    const auto kernel =
        kernel_in.find(references.empty() ? 0 : file.symbols.at(references.front()).section);
    if (kernel == kernel_in.end()) {
      throw sdk::Error(PLUGPU_COMPILE_FAILED,
                       std::string(listed[index]) +
                           " is among the kernels to compile, but the source defines no such "
                           "__global__ function");
    }
    survey.listed.emplace_back(kernel->second);
  }
  return survey;
}

}  // namespace plugpu::cpu
