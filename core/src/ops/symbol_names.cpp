#include "ops/symbol_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <set>

#include "base/text.hpp"

namespace plugpu::core {
namespace {

// A symbol holds the type itself, and a program may write the name that the prelude gives it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 21> type_aliases{{
    {"ushort", "unsigned short"},
    {"uint", "unsigned int"},
    {"ulong", "unsigned long"},
    {"intptr_t", "long"},
    {"uintptr_t", "unsigned long"},
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned int"},
    {"int64_t", "long"},
    {"uint64_t", "unsigned long"},
    {"size_t", "unsigned long"},
    {"ptrdiff_t", "long"},
    {"half", "__half"},
    {"half2", "__half2"},
    {"nv_bfloat16", "__nv_bfloat16"},
    {"nv_bfloat162", "__nv_bfloat162"},
    {"true", "1"},
    {"false", "0"},
}};

void erase_all(std::string& text, std::string_view part) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at)) {
    text.erase(at, part.size());
  }
}

// From a text that has a space before and after each token. `tokens` has one after each.
void erase_tokens(std::string& text, std::string_view tokens) {
  const std::string whole = ' ' + std::string(tokens);
  for (auto at = text.find(whole); at != std::string::npos; at = text.find(whole, at)) {
    text.erase(at + 1, tokens.size());
  }
}

std::string_view plain_word(std::string_view word) {
  if (word.front() >= '0' && word.front() <= '9') {
    return word.substr(0, word.find_last_not_of("uUlL") + 1);
  }
  const auto* alias =
      std::ranges::find_if(type_aliases, [word](const auto& pair) { return pair.first == word; });
  return alias != type_aliases.end() ? alias->second : word;
}

// The end of the name itself, in a name that may have parameters.
std::size_t start_of_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
    depth += (name[at] == ')' ? 1 : 0) - (name[at] == '(' ? 1 : 0);
    if (depth == 0) {
      return at;
    }
  }
  return name.size();
}

// A template's symbol begins with its result: void, or some enable_if.
std::size_t start_of_name(std::string_view name) {
  int depth = 0;
  for (std::size_t at = start_of_parameters(name); at-- > 0;) {
    depth += (name[at] == '>' ? 1 : 0) - (name[at] == '<' ? 1 : 0);
    if (depth == 0 && name[at] == ' ') {
      return at + 1;
    }
  }
  return 0;
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return symbol;  // "f" would be taken for the type float.
  }
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  std::string name = demangled != nullptr ? demangled.get() : symbol;
  erase_all(name, "(anonymous namespace)::");
  name.erase(0, start_of_name(name));
  erase_all(name, "plugpu_hip_");  // See kernel/hip_names.cuh.
  // NVIDIA's compilers put what is static into a namespace of this kind.
  if (const auto end = name.find("::"); name.starts_with("_INTERNAL_") && end != name.npos) {
    name.erase(0, end + 2);
  }
  return name;
}

std::string comparable_name(std::string_view name) {
  std::string result = " ";
  name = trimmed(name);
  name.remove_prefix(name.starts_with("::") ? 2 : 0);
  while (!name.empty()) {
    const auto length = std::ranges::find_if_not(name, is_word_character) - name.begin();
    const std::string_view token = name.substr(0, std::max<std::size_t>(length, 1));
    const std::string_view written = trimmed(result);
    // Only inside the brackets: a kernel may be named `half`.
    const bool is_argument = written.find_first_of("<(") != std::string_view::npos;
    if (!trimmed(token).empty()) {
      result.append(length > 0 && is_argument ? plain_word(token) : token).push_back(' ');
    }
    name.remove_prefix(token.size());
  }
  erase_tokens(result, "std : : ");
  erase_tokens(result, "const ");  // It may stand on either side of a type.
  for (const std::string_view type : {"unsigned int ", "long int ", "short int "}) {
    for (auto at = result.find(type); at != std::string::npos; at = result.find(type, at)) {
      result.erase(at + type.find(' '), std::size("int"));
    }
  }
  return result;
}

SymbolIndex::SymbolIndex(std::optional<std::vector<std::string>> symbols,
                         std::map<std::string, std::string> listed)
    : symbols_(std::move(symbols)), listed_(std::move(listed)) {
  for (const std::string& symbol : symbols_.value_or(std::vector<std::string>())) {
    const std::string whole = readable_name(symbol);
    for (const std::string& spelling :
         std::set{whole, whole.substr(0, start_of_parameters(whole))}) {
      by_comparable_name_.emplace(comparable_name(spelling), Entry{spelling, symbol});
    }
  }
  for (const auto& [spelling, symbol] : listed_) {
    if (std::string key = comparable_name(spelling); !by_comparable_name_.contains(key)) {
      by_comparable_name_.emplace(std::move(key), Entry{spelling, symbol});
    }
  }
}

std::vector<std::string> SymbolIndex::named(const std::string& name) const {
  if (const auto found = listed_.find(name); found != listed_.end()) {
    return {found->second};
  }
  std::vector<std::string> exact;
  std::vector<std::string> alike;
  for (auto [next, end] = by_comparable_name_.equal_range(comparable_name(name)); next != end;
       ++next) {
    (next->second.spelling == name ? exact : alike).push_back(next->second.symbol);
  }
  return exact.empty() ? alike : exact;
}

}  // namespace plugpu::core
