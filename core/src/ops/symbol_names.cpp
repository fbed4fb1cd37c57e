#include "ops/symbol_names.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "base/demangling.hpp"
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

std::string_view plain_word(std::string_view word) {
  if (word.front() >= '0' && word.front() <= '9') {
    return word.substr(0, word.find_last_not_of("uUlL") + 1);
  }
  const auto* alias =
      std::ranges::find_if(type_aliases, [word](const auto& pair) { return pair.first == word; });
  return alias != type_aliases.end() ? alias->second : word;
}

// A template's argument or a function's parameter, with a space after each token.
class ComparableArgument {
 public:
  enum class Of { a_template, a_function };

  explicit ComparableArgument(Of owner) : owner_(owner) {}

  void add(std::string_view token) {
    if (token == "const" || token == "volatile" || token.starts_with("__restrict")) {
      qualifiers_.insert(token.starts_with("__restrict") ? "restrict" : token);
      return;
    }
    if (token == "*" || token == "&" || token == "[" || token == "(") {
      write_qualifiers();
    }
    text_.append(token).push_back(' ');
  }

  // `f(const int)` and `f(int)` are one function, but `k<const int>` and `k<int>` are two.
  std::string finish() {
    if (owner_ == Of::a_template) {
      write_qualifiers();
    }
    qualifiers_.clear();
    return std::exchange(text_, {});
  }

 private:
  // They may stand on either side of a type and in any order. Here they always follow it.
  void write_qualifiers() {
    for (const std::string_view qualifier : std::exchange(qualifiers_, {})) {
      text_.append(qualifier).push_back(' ');
    }
  }

  Of owner_;
  std::string text_;
  std::set<std::string_view> qualifiers_;
};

std::string_view take_token(std::string_view& text) {
  const auto length = std::ranges::find_if_not(text, is_word_character) - text.begin();
  const std::string_view token = text.substr(0, std::max<std::size_t>(length, 1));
  text = trimmed(text.substr(token.size()));
  return token;
}

// Takes one token, or an alias with its `std::`.
std::string_view take_plain_token(std::string_view& text) {
  if (text.starts_with("std::") && text != "std::") {
    std::string_view rest = text.substr(std::strlen("std::"));
    if (const std::string_view word = take_token(rest); plain_word(word) != word) {
      text = rest;
      return plain_word(word);
    }
  }
  return plain_word(take_token(text));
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
    return symbol;
  }
  std::string name = demangled(symbol);
  name.erase(0, start_of_name(name));
  erase_all(name, "plugpu_hip_");  // See kernel/hip_names.cuh.
  // NVIDIA's compilers put what is static into a namespace of this kind.
  if (const auto end = name.find("::"); name.starts_with("_INTERNAL_") && end != name.npos) {
    name.erase(0, end + 2);
  }
  return name;
}

std::string comparable_name(std::string_view name) {
  using Of = ComparableArgument::Of;
  name = trimmed(name);
  name = trimmed(name.substr(name.starts_with("::") ? 2 : 0));
  // The whole name, and then the argument that is being read in each open bracket.
  std::vector open{ComparableArgument(Of::a_template)};
  while (!name.empty()) {
    // Aliases count only inside the brackets: a kernel may be named `half`.
    const bool is_inside = open.size() > 1;
    const std::string_view token = is_inside ? take_plain_token(name) : take_token(name);
    if (is_inside && (token == "," || token == ">" || token == ")")) {
      const std::string argument = open.back().finish();
      open[open.size() - 2].add(argument + std::string(token));
      if (token != ",") {
        open.pop_back();
      }
      continue;
    }
    open.back().add(token);
    if (token == "<" || token == "(") {
      open.emplace_back(token == "<" ? Of::a_template : Of::a_function);
    }
  }
  std::string result;
  for (ComparableArgument& part : open) {
    result += part.finish();
  }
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
