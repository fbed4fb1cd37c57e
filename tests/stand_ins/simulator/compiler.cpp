#include "simulator/compiler.hpp"

#include <algorithm>

#include "simulator/machine.hpp"
#include "simulator/modules.hpp"

namespace standin {
namespace {

// Both vendors' numbers.
constexpr int compilation_failed = 6;
constexpr int compiler_failed = 11;

// Only an #error outside every conditional counts, since conditions are not evaluated.
std::string first_error_line(std::string_view source) {
  int depth = 0;
  while (!source.empty()) {
    const std::string_view line = source.substr(0, source.find('\n'));
    depth += (line.starts_with("#if") ? 1 : 0) - (line.starts_with("#endif") ? 1 : 0);
    if (depth == 0 && line.starts_with("#error")) {
      return std::string(line);
    }
    source.remove_prefix(std::min(source.size(), line.size() + 1));
  }
  return {};
}

}  // namespace

int CompilerPolicy::after(Code code) {
  if (code == Code::ok) {
    return 0;
  }
  return code == Code::invalid_image ? compilation_failed : compiler_failed;
}

const char* compiler_error_text(int result) {
  return result == compilation_failed ? "ERROR_COMPILATION" : "ERROR_INTERNAL_ERROR";
}

// No real compiler has this version, so a cache never mixes its code with ours.
void compiler_version(int* major, int* minor) {
  *major = 0;
  *minor = 1;
}

void program_create(void** program, const char* source, const char* /*name*/, int /*header_count*/,
                    const char* const* /*headers*/, const char* const* /*header_names*/) {
  *program = machine().programs.add(std::make_shared<Program>(Program{source}));
}

void program_destroy(void** program) {
  machine().programs.take(*program);
  *program = nullptr;
}

void program_add_kernel(void* program, const char* name) {
  Program& found = *machine().programs.at(program);
  require(found.code.empty(), Code::invalid_value, "a name is added after the compilation");
  found.kernels.emplace(name);
}

// Nothing is mangled here.
void program_kernel_symbol(void* program, const char* name, const char** symbol) {
  const Program& found = *machine().programs.at(program);
  const auto kernel = found.kernels.find(name);
  require(!found.code.empty() && kernel != found.kernels.end(), Code::invalid_value,
          "the name was not added before a compilation");
  *symbol = kernel->c_str();
}

void program_compile(void* program, int option_count, const char* const* options) {
  Program& found = *machine().programs.at(program);
  require(std::any_of(options, options + option_count,
                      [](std::string_view option) {
                        return option.starts_with("--offload-arch=gfx") ||
                               option.starts_with("--gpu-architecture=");
                      }),
          Code::invalid_value, "no architecture is named");
  found.log = first_error_line(found.source);
  require(found.log.empty(), Code::invalid_image);
  found.code = compiled_mark + found.source;
}

void program_log_size(void* program, std::size_t* size) {
  *size = machine().programs.at(program)->log.size() + 1;
}

void program_log(void* program, char* log) {
  const std::string& text = machine().programs.at(program)->log;
  std::copy_n(text.c_str(), text.size() + 1, log);
}

void program_code_size(void* program, std::size_t* size) {
  *size = machine().programs.at(program)->code.size();
}

void program_code(void* program, char* code) {
  const std::string& text = machine().programs.at(program)->code;
  std::copy(text.begin(), text.end(), code);
}

}  // namespace standin
