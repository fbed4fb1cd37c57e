#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

// The CPU plugin shares this file.
namespace plugpu::core {

// As in C++, with no anonymous namespaces. A name of C stays as it is.
inline std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return symbol;  // "f" would be taken for the type float.
  }
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  std::string name = text != nullptr ? text.get() : symbol;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (auto at = name.find(unnamed); at != std::string::npos; at = name.find(unnamed, at)) {
    name.erase(at, unnamed.size());
  }
  return name;
}

// The size of `name` if it has none. Only parentheses count, as a parameter's type may hold a
// comparison.
inline std::size_t start_of_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
    depth += (name[at] == ')' ? 1 : 0) - (name[at] == '(' ? 1 : 0);
    if (depth == 0) {
      return at;
    }
  }
  return name.size();
}

}  // namespace plugpu::core
