#include "errors.hpp"

namespace plugpu::python {
namespace {

constinit PyObject* error_type = nullptr;

void describe_failure(nb::handle target, Status status, int vendor_code) {
  target.attr("status") = to_string(status);
  target.attr("vendor_code") = vendor_code;
}

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    set_python_error(error);
  }
}

}  // namespace

void set_python_error(const Error& error) {
  const nb::object raised = nb::handle(error_type)(foreign_text(error.what()));
  describe_failure(raised, error.status(), error.vendor_code());
  PyErr_SetObject(error_type, raised.ptr());
}

void bind_errors(nb::module_& module) {
  const nb::object type = checked(PyErr_NewExceptionWithDoc(
      "plugpu.Error",
      "A failed call. `status` is a name such as \"out_of_memory\", and `vendor_code` is the "
      "driver's own number, or 0. One that a program makes has \"internal_error\" until it sets "
      "another.",
      PyExc_RuntimeError, nullptr));
  describe_failure(type, Status::internal_error, 0);
  module.attr("Error") = type;
  error_type = type.inc_ref().ptr();
  nb::register_exception_translator(translate);
}

}  // namespace plugpu::python
