#include "types.hpp"

#include <algorithm>
#include <cstring>

namespace plugpu::python {
namespace {

using Code = DataType::Code;

constexpr auto element_types = std::to_array<ElementType>({
    {"float32", {Code::floating, 32}, "f", PLUGPU_TYPE_FLOAT32},
    {"float64", {Code::floating, 64}, "d", PLUGPU_TYPE_FLOAT64},
    {"float16", {Code::floating, 16}, "e", PLUGPU_TYPE_FLOAT16},
    {"bfloat16", {Code::bfloat, 16}, nullptr, PLUGPU_TYPE_BFLOAT16},
    {"int8", {Code::signed_integer, 8}, "b", {}},
    {"int16", {Code::signed_integer, 16}, "h", {}},
    {"int32", {Code::signed_integer, 32}, "i", PLUGPU_TYPE_INT32},
    {"int64", {Code::signed_integer, 64}, "l", PLUGPU_TYPE_INT64},
    {"uint8", {Code::unsigned_integer, 8}, "B", {}},
    {"uint16", {Code::unsigned_integer, 16}, "H", {}},
    {"uint32", {Code::unsigned_integer, 32}, "I", PLUGPU_TYPE_UINT32},
    {"uint64", {Code::unsigned_integer, 64}, "L", PLUGPU_TYPE_UINT64},
    {"bool", {Code::boolean, 8}, "?", {}},
    {"complex64", {Code::complex, 64}, "Zf", {}},
    {"complex128", {Code::complex, 128}, "Zd", {}},
});

constexpr auto c_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"float", "float32"},
    {"double", "float64"},
    {"half", "float16"},
    {"__half", "float16"},
    {"nv_bfloat16", "bfloat16"},
    {"__nv_bfloat16", "bfloat16"},
    {"signed char", "int8"},
    {"unsigned char", "uint8"},
    {"short", "int16"},
    {"unsigned short", "uint16"},
    {"int", "int32"},
    {"unsigned int", "uint32"},
    {"long", "int64"},
    {"intptr_t", "int64"},
    {"ssize_t", "int64"},
    {"ptrdiff_t", "int64"},
    {"unsigned long", "uint64"},
    {"uintptr_t", "uint64"},
    {"size_t", "uint64"},
});

const ElementType* first_type(auto matches) {
  const auto found = std::ranges::find_if(element_types, matches);
  return found != element_types.end() ? &*found : nullptr;
}

std::optional<DataType> type_with_name(std::string_view name) {
  const ElementType* found = first_type([name](const auto& it) { return it.name == name; });
  return found != nullptr ? std::optional(found->type) : std::nullopt;
}

template <class T>
ScalarBytes bytes_of(const T& value) {
  ScalarBytes bytes{};
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

double real_of(nb::handle number) {
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) {
    nb::raise_python_error();
  }
  return value;
}

// The low bytes come first.
ScalarBytes encode_integer(nb::handle number, DataType type) {
  const int spare_bits = std::numeric_limits<std::uint64_t>::digits - type.bits;
  const nb::object whole = checked(PyNumber_Index(number.ptr()));
  if (type.code == Code::unsigned_integer) {
    if (std::uint64_t value = 0; nb::try_cast(whole, value) && value <= UINT64_MAX >> spare_bits) {
      return bytes_of(value);
    }
  } else if (std::int64_t value = 0; nb::try_cast(whole, value) &&
                                     value <= INT64_MAX >> spare_bits &&
                                     value >= INT64_MIN >> spare_bits) {
    return bytes_of(value);
  }
  refuse(PyExc_OverflowError, nb::str(whole).c_str() + (" does not fit " + name_of(type)));
}

}  // namespace

const ElementType* find_type(DataType type) {
  return first_type([type](const auto& it) { return it.type == type; });
}

std::string name_of(DataType type) {
  if (const ElementType* known = find_type(type)) {
    return std::string(known->name);
  }
  return "dlpack(" + std::to_string(static_cast<int>(type.code)) + ", " +
         std::to_string(type.bits) + ", " + std::to_string(type.lanes) + ')';
}

DataType type_named(nb::handle name) {
  if (name.is_none()) {
    return DataType::of<float>();
  }
  const nb::str text(name.is_type() ? nb::object(name.attr("__name__")) : nb::borrow(name));
  std::string_view plain = text.c_str();
  plain.remove_prefix(plain.rfind('.') + 1);  // "torch.float32"
  if (const auto type = type_with_name(plain)) {
    return *type;
  }
  refuse(PyExc_TypeError,
         nb::repr(name).c_str() + std::string(" is no element type, such as \"float32\""));
}

std::optional<DataType> type_in_c(std::string_view name) {
  name.remove_prefix(name.starts_with("std::") ? name.rfind(':') + 1 : 0);
  for (const auto& [in_c, own] : c_names) {
    if (in_c == name) {
      return type_with_name(own);
    }
  }
  return type_with_name(name.substr(0, name.size() - (name.ends_with("_t") ? 2 : 0)));
}

std::optional<DataType> type_of_format(std::string_view format, std::size_t item_size) {
  format.remove_prefix(std::min(format.find_first_not_of("@=<"), format.size()));
  // Several letters stand for integers of one size, and their sizes depend on the first sign.
  const auto bits = static_cast<std::uint8_t>(item_size * CHAR_BIT);
  if (format.size() == 1 && std::string_view("bhilqn").find(format) != std::string_view::npos) {
    return DataType{Code::signed_integer, bits};
  }
  if (format.size() == 1 && std::string_view("BHILQN").find(format) != std::string_view::npos) {
    return DataType{Code::unsigned_integer, bits};
  }
  const ElementType* found =
      first_type([format](const auto& it) { return it.format != nullptr && it.format == format; });
  return found != nullptr ? std::optional(found->type) : std::nullopt;
}

plugpu_type type_number(DataType type) {
  const ElementType* known = find_type(type);
  if (known == nullptr || !known->number) {
    refuse(PyExc_TypeError, "plugpu does no arithmetic on " + name_of(type) +
                                ". It takes types such as float32, bfloat16 and int64");
  }
  return *known->number;
}

plugpu_type real_type_number(DataType type) {
  if (type.code != Code::floating && type.code != Code::bfloat) {
    refuse(PyExc_TypeError, "the array is of " + name_of(type) +
                                ", and not of float32, float64, float16 or bfloat16");
  }
  return type_number(type);
}

ScalarBytes encode(nb::handle value, DataType type) {
  if (find_type(type) == nullptr) {
    refuse(PyExc_TypeError, "cannot make a value of " + name_of(type));
  }
  switch (type.code) {
    case Code::floating:
      return size_of(type) == sizeof(double)  ? bytes_of(real_of(value))
             : size_of(type) == sizeof(float) ? bytes_of(static_cast<float>(real_of(value)))
                                              : bytes_of(Float16(real_of(value)));
    case Code::bfloat:
      return bytes_of(BFloat16(real_of(value)));
    case Code::boolean:
      return bytes_of(real_of(value) != 0);
    case Code::complex: {
      const std::array parts{real_of(value.attr("real")), real_of(value.attr("imag"))};
      return size_of(type) == sizeof parts
                 ? bytes_of(parts)
                 : bytes_of(std::array{static_cast<float>(parts[0]), static_cast<float>(parts[1])});
    }
    default:
      return encode_integer(value, type);
  }
}

}  // namespace plugpu::python
