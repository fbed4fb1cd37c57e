#pragma once

// Element types, under the names that Python, C and the buffer protocol give them.

#include <array>
#include <optional>

#include "bindings.hpp"

namespace plugpu::python {

struct ElementType {
  std::string_view name;
  DataType type;
  const char* format;                 // In the buffer protocol, or null.
  std::optional<plugpu_type> number;  // In the C API.
};

inline std::size_t size_of(DataType type) {
  return std::size_t{type.bits} * type.lanes / CHAR_BIT;
}

// Null for one that has no name here, such as an 8-bit float.
const ElementType* find_type(DataType type);
std::string name_of(DataType type);

// From "float32", or a type of NumPy, PyTorch or JAX. None is float32.
DataType type_named(nb::handle name);

// From "float" or "unsigned long", as a kernel's source spells it.
std::optional<DataType> type_in_c(std::string_view name);

// From "f" or "<i". Nothing for a record.
std::optional<DataType> type_of_format(std::string_view format, std::size_t item_size);

// Raises TypeError unless the C API has a number for it.
plugpu_type type_number(DataType type);

// The same, for a floating-point type.
plugpu_type real_type_number(DataType type);

using ScalarBytes = std::array<std::byte, 2 * sizeof(double)>;

// A Python number as one element. An integer that does not fit is an OverflowError.
ScalarBytes encode(nb::handle value, DataType type);

}  // namespace plugpu::python
