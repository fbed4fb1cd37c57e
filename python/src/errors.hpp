#pragma once

#include "bindings.hpp"

namespace plugpu::python {

// Makes it Python's pending exception, a plugpu.Error. Bound functions just throw.
void set_python_error(const Error& error);

}  // namespace plugpu::python
