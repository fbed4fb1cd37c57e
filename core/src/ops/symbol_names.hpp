#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// From a C++ name, as a program writes it, to a symbol.
namespace plugpu::core {

// As in C++, with its parameters if it has any: "scale<float, 4u>(float*)".
std::string readable_name(const std::string& symbol);

// Equal for two spellings of one name, such as "k<size_t, 4>" and "k<unsigned long,4u>".
std::string comparable_name(std::string_view name);

// A module's symbols, by the names that a program may give them.
class SymbolIndex {
 public:
  // `listed` has the symbols for names that a compiler has resolved. It may hold aliases of types.
  SymbolIndex(std::optional<std::vector<std::string>> symbols,
              std::map<std::string, std::string> listed);

  // The symbols that `name` stands for. With parameters, it tells overloads apart.
  [[nodiscard]] std::vector<std::string> named(const std::string& name) const;

  // None if the plugin cannot tell.
  [[nodiscard]] const std::optional<std::vector<std::string>>& all() const { return symbols_; }

 private:
  struct Entry {
    std::string spelling;
    std::string symbol;
  };

  std::optional<std::vector<std::string>> symbols_;
  std::map<std::string, std::string> listed_;
  std::multimap<std::string, Entry> by_comparable_name_;
};

}  // namespace plugpu::core
