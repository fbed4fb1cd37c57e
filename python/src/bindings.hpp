#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <plugpu/plugpu.hpp>
#include <string>
#include <utility>

namespace nb = nanobind;

namespace plugpu::python {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

void bind_errors(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_generators(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_doctor(nb::module_& module);

// Raises one of Python's own exceptions, such as PyExc_TypeError.
[[noreturn]] inline void refuse(PyObject* type, const std::string& message) {
  PyErr_SetString(type, message.c_str());
  nb::raise_python_error();
}

// For the result of a call of Python's C API that gives a new reference, or null.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) {
    nb::raise_python_error();
  }
  return nb::steal(result);
}

// Text from a driver, a compiler or the file system, which need not be UTF-8.
inline nb::object foreign_text(std::string_view text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

// A str, bytes or os.PathLike, as the file system takes it.
inline std::string path_of(nb::handle path) {
  const auto bytes = nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(path));
  return {bytes.c_str(), bytes.size()};
}

// As ctypes takes it, for calls of the C API.
inline nb::object c_handle(const void* handle) {
  return nb::module_::import_("ctypes").attr("c_void_p")(reinterpret_cast<std::uintptr_t>(handle));
}

inline std::uintptr_t number_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline void* pointer_at(std::uintptr_t number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

// The inverse of c_handle, for an overload: anything else is left to the others.
inline void* pointer_in(nb::handle handle) {
  if (!nb::isinstance(handle, nb::module_::import_("ctypes").attr("c_void_p")) ||
      handle.attr("value").is_none()) {
    throw nb::next_overload();
  }
  return pointer_at(nb::cast<std::uintptr_t>(handle.attr("value")));
}

// Raises OverflowError for one that is negative or too large.
template <class T = std::uint64_t>
T unsigned_of(nb::handle number) {
  const auto value = PyLong_AsUnsignedLongLong(checked(PyNumber_Index(number.ptr())).ptr());
  if (value == UINT64_MAX && PyErr_Occurred() != nullptr) {
    nb::raise_python_error();
  }
  if (!std::in_range<T>(value)) {
    refuse(PyExc_OverflowError, std::to_string(value) + " is too large");
  }
  return static_cast<T>(value);
}

}  // namespace plugpu::python
