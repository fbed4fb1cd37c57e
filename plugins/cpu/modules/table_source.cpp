#include "modules/table_source.hpp"

#include <plugpu/kernel/cpu_abi.cuh>
#include <plugpu/sdk/line_directive.hpp>

#include <algorithm>
#include <set>

#include "base/demangling.hpp"
#include "settings.hpp"

namespace plugpu::cpu {
namespace {

// Without the alignment, LeakSanitizer would now and then misread the thread-locals and crash.
constexpr const char* image_table = R"(
alignas(64) __shared__ char __plugpu_anchor;
static void* __plugpu_anchor_address() { return &__plugpu_anchor; }
extern "C" __attribute__((__visibility__("default"))) const plugpu_cpu_image plugpu_cpu_image_table{
    PLUGPU_CPU_IMAGE_VERSION, 0, __plugpu_kernels, __plugpu_variables, __plugpu_anchor_address};
)";

// The start of what ends just before `end`: back to the first of `stops` outside any brackets.
std::size_t start_before(std::string_view text, std::size_t end, std::string_view stops) {
  int depth = 0;
  while (end-- > 0) {
    depth += text[end] == ')' || text[end] == '>' ? 1 : 0;
    depth -= text[end] == '(' || text[end] == '<' ? 1 : 0;
    if (depth == 0 && stops.find(text[end]) != std::string_view::npos) {
      return end;
    }
  }
  return std::string_view::npos;
}

struct Signature {
  std::string name;
  std::string parameters;  // With their parentheses. A C name has none.
};

Signature split_signature(const std::string& whole) {
  const std::size_t end = core::start_of_parameters(whole);
  const std::size_t start = start_before(whole, end, " ") + 1;  // A template's has its result.
  return {whole.substr(start, end - start), whole.substr(end)};
}

// A function that is a template's argument is demangled as "&(float relu<float>(float))".
std::string cpp_spelling(const std::string& symbol) {
  std::string text = core::demangled(symbol);
  for (auto at = text.rfind("&("); at != std::string::npos && at > 0;
       at = text.rfind("&(", at - 1)) {
    const std::size_t start = at + 2;
    std::size_t end = start;
    for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ')'); ++end) {
      depth += (text[end] == '(' ? 1 : 0) - (text[end] == ')' ? 1 : 0);
    }
    if ((text[at - 1] == '<' || text[at - 1] == ' ') && text[end - 1] == ')') {
      text.replace(at + 1, end - at, split_signature(text.substr(start, end - start)).name);
    }
  }
  return text;
}

Signature signature_of(const std::string& symbol) {
  return split_signature(cpp_spelling(symbol));
}

// "{parm#1}" is not C++.
bool has_parameters(const Signature& signature) {
  return !signature.parameters.empty() && signature.parameters.find('{') == std::string::npos;
}

// The file that messages give for a kernel's entry.
std::string entry_name(const Survey::Kernel& kernel) {
  return "plugpu's entry for " + kernel.symbol;
}

// A note or a warning does not count: it may be about another entry's error.
bool is_blamed(const Survey::Kernel& kernel, std::string_view messages) {
  const std::string place = entry_name(kernel) + ':';
  for (auto at = messages.find(place); at != std::string::npos; at = messages.find(place, at + 1)) {
    if (messages.find("error:", at) < messages.find('\n', at)) {
      return true;
    }
  }
  return false;
}

std::string loop_alias(const Survey::Kernel& kernel, const std::string& alias) {
  const Signature signature = signature_of(kernel.cpp_symbol);
  std::string text = sdk::detail::line_directive(entry_name(kernel));
  std::string address = "&::" + signature.name;
  std::string type = "void (*)" + signature.parameters;
  if (kernel.spelling == Survey::Spelling::symbol_and_parameters) {
    address = '&' + alias + "_kernel";
    text += "void " + address.substr(1) + signature.parameters + " __asm__(\"" + kernel.symbol +
            "\");\n";
  } else if (kernel.spelling == Survey::Spelling::name || !has_parameters(signature)) {
    type = "decltype(::plugpu::detail::cpu_kernel_type(" + address + "))";
  }
  return text + "using " + alias + " = ::plugpu::detail::CpuLoop<" + type + ", " + address +
         " >;\n";
}

std::string kernel_table(const Survey& survey) {
  std::string aliases;
  std::string text = "static const plugpu_cpu_kernel __plugpu_kernels[] = {\n";
  for (const Survey::Kernel& kernel : survey.kernels) {
    const std::string loop = "__plugpu_loop_" + std::to_string(&kernel - survey.kernels.data());
    aliases += loop_alias(kernel, loop);
    text.append("{\"").append(kernel.symbol).append("\", ");
    text.append(loop).append("::run, ").append(loop).append("::parameter_sizes, ");
    text.append(std::to_string(kernel.static_shared_memory)).append(", ");
    text.append(std::to_string(kernel.max_threads)).append("},\n");
  }
  return aliases + sdk::detail::line_directive("plugpu's table of kernels") + text + "{}};\n";
}

// By its end, a source may have made a macro of a name that the table needs.
std::string undefinitions(const Survey& survey) {
  std::string names = "plugpu detail CpuLoop cpu_kernel_type run parameter_sizes ";
  for (const Survey::Kernel& kernel : survey.kernels) {
    names += core::demangled(kernel.cpp_symbol) + ' ';
  }
  for (const Survey::Variable& variable : survey.variables) {
    names += core::demangled(variable.symbol) + ' ';
  }
  std::set<std::string> words;
  for (std::size_t start = 0; start < names.size();) {
    const std::size_t end = names.find_first_of(" !#%&()*+,-./:<=>?[]^{|}~", start);
    if (end > start && (names[start] < '0' || names[start] > '9')) {
      words.insert(names.substr(start, end - start));
    }
    start = end + 1;
  }
  words.erase("defined");
  std::string text;
  for (const std::string& word : words) {
    text += "#undef " + word + '\n';
  }
  return text;
}

// A static variable is named in C++, so that the compiler knows that others may change it. The rest
// go by their symbols, which do not tell the namespace of one that is extern "C".
std::string variable_table(const Survey& survey) {
  std::string declarations;
  std::string text = "static const plugpu_cpu_variable __plugpu_variables[] = {\n";
  for (const Survey::Variable& variable : survey.variables) {
    std::string name = cpp_spelling(variable.symbol);
    if (!variable.is_local && name == variable.symbol) {
      name = "__plugpu_variable_" + variable.symbol;
      declarations += "extern char " + name + "[] __asm__(\"" + variable.symbol + "\");\n";
    }
    text += "{\"" + variable.symbol + "\", __builtin_addressof(::" + name + "), " +
            std::to_string(variable.size) +
            (variable.is_read_only ? ", PLUGPU_CPU_VARIABLE_READ_ONLY},\n" : ", 0},\n");
  }
  return declarations + text + "{}};\n";
}

// All such arrays start at one address. C++ cannot say so of those that functions declare.
std::string dynamic_shared_memory(const Survey& survey) {
  std::string text = R"(
#ifdef __PLUGPU_CPU_ASAN__
#define __PLUGPU_ALIGN ".balign 65536\n"
#else
#define __PLUGPU_ALIGN ".balign 1024\n"
#endif
__asm__(".pushsection .tbss, \"awT\", %nobits\n" __PLUGPU_ALIGN)";
  std::vector<std::string> symbols = survey.dynamic_arrays;
  symbols.emplace_back("__plugpu_dynamic");
  for (const std::string& symbol : symbols) {
    text.append("\n\".globl ").append(symbol).append("\\n.hidden ").append(symbol);
    text.append("\\n").append(symbol).append(":\\n\"");
  }
  return text + "\n\".zero " + std::to_string(PLUGPU_CPU_SHARED_MEMORY) + "\\n.popsection\");\n";
}

}  // namespace

std::string without_c_linkage(std::string preprocessed) {
  constexpr std::string_view language = "\"C\"";
  for (auto at = preprocessed.find(language); at != std::string::npos;
       at = preprocessed.find(language, at + 1)) {
    if (trimmed(std::string_view(preprocessed).substr(0, at)).ends_with("extern")) {
      preprocessed.replace(at, language.size(), "\"C++\"");
    }
  }
  return preprocessed;
}

void learn_cpp_symbols(Survey& survey, const Survey& without_linkage) {
  for (const Survey::Kernel& other : without_linkage.kernels) {
    const std::string name = signature_of(other.symbol).name;
    const auto same = std::ranges::find(survey.kernels, name.substr(name.rfind(':') + 1),
                                        &Survey::Kernel::symbol);
    if (same != survey.kernels.end() &&
        std::ranges::count(survey.kernels, other.symbol, &Survey::Kernel::symbol) == 0) {
      same->cpp_symbol = other.symbol;
    }
  }
}

bool respell_kernels(Survey& survey, std::string_view messages) {
  using Spelling = Survey::Spelling;
  bool has_changed = false;
  for (Survey::Kernel& kernel : survey.kernels) {
    if (kernel.spelling == Spelling::symbol_and_parameters || !is_blamed(kernel, messages)) {
      continue;
    }
    const Signature signature = signature_of(kernel.cpp_symbol);
    if (!has_parameters(signature)) {
      continue;
    }
    const auto is_namesake = [&](const Survey::Kernel& other) {
      return &other != &kernel && signature_of(other.cpp_symbol).name == signature.name;
    };
    const bool tries_name = kernel.spelling == Spelling::name_and_parameters &&
                            std::ranges::none_of(survey.kernels, is_namesake);
    kernel.spelling = tries_name ? Spelling::name : Spelling::symbol_and_parameters;
    has_changed = true;
  }
  return has_changed;
}

std::string table_source(const Survey& survey) {
  const bool is_dynamic = !survey.dynamic_arrays.empty();
  return undefinitions(survey) + kernel_table(survey) + variable_table(survey) +
         (is_dynamic ? dynamic_shared_memory(survey) : "") + image_table;
}

}  // namespace plugpu::cpu
