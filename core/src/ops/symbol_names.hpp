#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// From a C++ name, as a program writes it, to a symbol.
namespace plugpu::core {

// As in C++, with its parameters if it has any: "scale<float, 4u>(float*)".
std::string readable_name(const std::string& symbol);

// Equal for two spellings of one name, such as "k<size_t, 4>" and "k<unsigned long,4u>".
std::string comparable_name(std::string_view name);

// The symbols that `name` stands for. With parameters, it tells overloads apart.
std::vector<std::string> symbols_named(std::string_view name, std::span<const std::string> symbols);

}  // namespace plugpu::core
