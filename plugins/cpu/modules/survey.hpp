#pragma once

// Note [Two passes]
// C++ cannot list a source's kernels, yet each must be inlined into a loop over its threads and be
// called with its own parameters. So a source is compiled twice. The survey is unoptimized, with a
// section for each function and variable, and its object file tells what there is. The second pass
// has a table appended to the source, which names all that in C++.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plugpu::cpu {

struct Survey {
  // How the table names a kernel. A demangled symbol is not always C++, so these are tried in turn.
  enum class Spelling {
    name_and_parameters,
    name,
    symbol_and_parameters,  // The kernel is called and not inlined, which is slower.
  };
  struct Kernel {
    std::string symbol;
    std::uint64_t static_shared_memory;
    std::uint64_t max_threads;
    std::string cpp_symbol = symbol;  // What it would be without `extern "C"`, if that is known.
    Spelling spelling = Spelling::name_and_parameters;
  };
  struct Variable {
    std::string symbol;
    std::uint64_t size;
    bool is_local;
    bool is_read_only;
  };

  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
  std::vector<std::string> dynamic_arrays;  // The symbols that are `extern __shared__`.
  std::vector<std::string> listed;          // The symbol of each kernel that the caller listed.
  bool is_by_gcc = false;
};

// These follow the other options.
std::vector<std::string> survey_options();

// This follows the source in both passes, and instantiates the kernels that the caller listed.
std::string instantiations(std::span<const char* const> listed);

Survey read_survey(std::string_view object, std::span<const char* const> listed);

}  // namespace plugpu::cpu
