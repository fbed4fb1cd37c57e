#include <nanobind/stl/map.h>

#include <algorithm>
#include <cstring>

#include "operands.hpp"
#include "signature.hpp"

namespace plugpu::python {
namespace {

struct LoadedModule {
  Module module;
  bool has_variable_in_use = false;  // Then a launch follows plugpu's own stream too.
};

struct BoundKernel {
  nb::object keeper;
  const LoadedModule* module;
  Kernel kernel;
  Device device;
  std::string name;
  std::optional<std::vector<Parameter>> parameters;
};

// From NumPy 2.6 on, these have __dlpack__ as arrays do.
bool is_numpy_scalar(nb::handle object) {
  const nb::handle numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  const nb::object generic = numpy ? nb::getattr(numpy, "generic", nb::none()) : nb::none();
  return generic.is_type() && nb::isinstance(object, generic);
}

// The values of one launch.
class Arguments {
 public:
  Arguments(const BoundKernel& kernel, const nb::args& given)
      : kernel_(kernel), values_(given.size()) {
    if (kernel.parameters && kernel.parameters->size() != given.size()) {
      refuse(PyExc_TypeError, kernel.name + " takes " + std::to_string(kernel.parameters->size()) +
                                  " arguments, not " + std::to_string(given.size()));
    }
    if (kernel.module->has_variable_in_use) {
      operands_.add_own(kernel.device);
    }
    records_.reserve(given.size());
    for (const nb::handle object : given) {
      kernel.parameters ? add_as(object, (*kernel.parameters)[records_.size()])
                        : add_as_it_is(object);
    }
  }

  void launch(const LaunchShape& shape) {
    const plugpu_launch_shape record{sizeof record, shape.shared_memory, shape.grid.x,
                                     shape.grid.y,  shape.grid.z,        shape.block.x,
                                     shape.block.y, shape.block.z};
    operands_.run([&] {
      check(
          plugpu_kernel_launch(kernel_.kernel.handle(), &record, records_.data(), records_.size()));
    });
  }

 private:
  [[noreturn]] void refuse_argument(PyObject* kind, const std::string& reason) const {
    refuse(kind,
           "argument " + std::to_string(records_.size()) + " of " + kernel_.name + ' ' + reason);
  }

  void add_value(const ScalarBytes& bytes, std::size_t size, std::uint32_t flags = 0) {
    ScalarBytes& kept = values_[records_.size()] = bytes;
    records_.push_back({kept.data(), static_cast<std::uint32_t>(size), flags});
  }

  void add_address(const void* address) {
    ScalarBytes bytes{};
    std::memcpy(bytes.data(), &address, sizeof address);
    add_value(bytes, sizeof address, address != nullptr ? PLUGPU_ARGUMENT_MEMORY : 0);
  }

  // The object's buffer, unless it is an array. So a NumPy scalar or record, a ctypes value or
  // bytes.
  static std::unique_ptr<Loan> value_in(nb::handle object) {
    if (nb::isinstance<Array>(object) || PyObject_CheckBuffer(object.ptr()) == 0) {
      return nullptr;
    }
    if (is_numpy_scalar(object)) {
      return Loan::of_buffer(object);
    }
    std::unique_ptr<Loan> loan =
        nb::hasattr(object, "__dlpack__") ? nullptr : Loan::of_buffer(object);
    const bool is_value =
        loan != nullptr && (loan->is_buffer_of_one_value() || nb::isinstance<nb::bytes>(object));
    return is_value ? std::move(loan) : nullptr;
  }

  void add_bytes(std::unique_ptr<Loan> loan) {
    const std::size_t size = std::min<std::size_t>(loan->buffer_size(), UINT32_MAX);
    records_.push_back({loan->tensor().data, static_cast<std::uint32_t>(size), 0});
    lent_.push_back(std::move(loan));
  }

  void add_as_it_is(nb::handle object) {
    if (object.is_none()) {
      add_address(nullptr);
    } else if (auto value = value_in(object)) {
      add_bytes(std::move(value));
    } else if (nb::isinstance<nb::int_>(object) || nb::isinstance<nb::float_>(object)) {
      refuse_argument(PyExc_TypeError,
                      "is a Python number, which has no C type. Give the kernel a signature, as in "
                      "module.kernel(name, \"float*, int\"), or pass a NumPy scalar");
    } else {
      add_address(operands_.add(object, kernel_.device).data);
    }
  }

  void add_as(nb::handle object, const Parameter& parameter) {
    if (parameter.is_pointer) {
      add_pointer(object, parameter);
    } else if (parameter.type) {
      add_number(object, parameter, *parameter.type);
    } else if (auto bytes = nb::isinstance<Array>(object) ? nullptr : Loan::of_buffer(object)) {
      add_bytes(std::move(bytes));
    } else {
      refuse_argument(PyExc_TypeError, "is \"" + parameter.text +
                                           "\", a type that plugpu does not know. Pass its bytes, "
                                           "such as a ctypes value or a NumPy scalar");
    }
  }

  void add_number(nb::handle object, const Parameter& parameter, DataType type) try {
    add_value(encode(object, type), size_of(type));
  } catch (const nb::python_error& error) {
    for (PyObject* kind : {PyExc_TypeError, PyExc_OverflowError}) {
      if (error.matches(kind)) {
        refuse_argument(kind, "is \"" + parameter.text + "\": " + nb::str(error.value()).c_str());
      }
    }
    throw;
  }

  // A value that holds an address must not be taken for an array, which would pass its own.
  void add_pointer(nb::handle object, const Parameter& parameter) {
    std::unique_ptr<Loan> value = nb::isinstance<nb::bytes>(object) ? nullptr : value_in(object);
    if (value != nullptr && value->is_buffer_of_a_pointer()) {
      add_bytes(std::move(value));
    } else if (value != nullptr || nb::isinstance<nb::int_>(object)) {
      refuse_argument(PyExc_TypeError, "is \"" + parameter.text +
                                           "\", and a single value is no array. For an address, "
                                           "pass ctypes.c_void_p(address)");
    } else {
      add_address(object.is_none() ? nullptr : address_for(object, parameter));
    }
  }

  const void* address_for(nb::handle object, const Parameter& parameter) {
    const Array& array = operands_.add(object, kernel_.device);
    if (parameter.type.value_or(array.type) != array.type) {
      refuse_argument(PyExc_TypeError,
                      "is \"" + parameter.text + "\", and the array is of " + name_of(array.type));
    }
    if (!parameter.is_const && (array.flags & PLUGPU_TENSOR_READ_ONLY) != 0) {
      refuse_argument(PyExc_ValueError,
                      "is \"" + parameter.text + "\", and the array is read-only");
    }
    return array.data;
  }

  const BoundKernel& kernel_;
  Operands operands_;
  std::vector<ScalarBytes> values_;
  std::vector<plugpu_kernel_argument> records_;
  std::vector<std::unique_ptr<Loan>> lent_;
};

Dim3 extent_of(nb::handle given) {
  std::vector<std::uint32_t> lengths(1);
  if (!nb::try_cast(given, lengths.front()) &&
      (!nb::try_cast(given, lengths) || lengths.empty() || lengths.size() > 3)) {
    refuse(PyExc_ValueError, "a grid or a block is one to three whole numbers, each below 2**32");
  }
  lengths.resize(3, 1);
  return {lengths[0], lengths[1], lengths[2]};
}

nb::tuple tuple_of(Dim3 extent) {
  return nb::make_tuple(extent.x, extent.y, extent.z);
}

nb::tuple fields_of(const LaunchShape& shape) {
  return nb::make_tuple(tuple_of(shape.grid), tuple_of(shape.block), shape.shared_memory);
}

void bind_launch_shape(nb::module_& module) {
  nb::class_<LaunchShape>(
      module, "LaunchShape",
      "A grid of blocks, a block of threads, and a block's dynamic shared bytes.")
      .def(
          "__init__",
          [](LaunchShape* self, nb::handle grid, nb::handle block, nb::handle shared_memory) {
            new (self) LaunchShape{extent_of(grid), extent_of(block),
                                   unsigned_of<std::uint32_t>(shared_memory)};
          },
          "grid"_a = 1, "block"_a = 1, "shared_memory"_a = 0)
      .def_prop_ro(
          "grid", [](const LaunchShape& self) { return tuple_of(self.grid); },
          "Blocks in x, y and z.")
      .def_prop_ro(
          "block", [](const LaunchShape& self) { return tuple_of(self.block); },
          "Threads in x, y and z.")
      .def_ro("shared_memory", &LaunchShape::shared_memory, "Dynamic, in bytes a block.")
      .def(
          "__eq__",
          [](const LaunchShape& self, const LaunchShape& other) {
            return fields_of(self).equal(fields_of(other));
          },
          nb::is_operator())
      .def("__hash__", [](const LaunchShape& self) { return nb::hash(fields_of(self)); })
      .def("__reduce__",
           [](const LaunchShape& self) {
             return nb::make_tuple(nb::type<LaunchShape>(), fields_of(self));
           })
      .def("__repr__", [](const LaunchShape& self) {
        return nb::str("plugpu.LaunchShape{}").format(fields_of(self));
      });
}

nb::dict kernel_facts(const BoundKernel& self) {
  const KernelInfo info = self.kernel.info();
  nb::dict facts;
  facts["max_threads_per_block"] = info.max_threads_per_block;
  facts["registers"] = info.registers;
  facts["local_memory"] = info.local_memory;
  facts["static_shared_memory"] = info.static_shared_memory;
  facts["max_dynamic_shared_memory"] = info.max_dynamic_shared_memory;
  facts["native"] = number_of(info.native);
  facts["native_module"] = number_of(info.native_module);
  return facts;
}

LoadedModule compile_module(Device device, std::string source, std::vector<std::string> options,
                            nb::handle name,
                            std::optional<std::map<std::string, std::string>> headers,
                            std::vector<std::string> kernels) {
  KernelSource all{.text = std::move(source),
                   .name = name.is_none() ? "" : path_of(name),
                   .options = std::move(options),
                   .headers = std::move(headers).value_or(std::map<std::string, std::string>()),
                   .kernels = std::move(kernels)};
  const WithoutGil unlocked;
  return {Module::compile(device, all)};
}

LoadedModule load_module(Device device, nb::handle image) {
  const std::unique_ptr<Loan> loan = Loan::of_buffer(image);
  if (loan == nullptr) {
    refuse(PyExc_TypeError, "the image must be bytes. For a file, pass Path(name).read_bytes()");
  }
  const std::span bytes(static_cast<const std::byte*>(loan->tensor().data), loan->buffer_size());
  const WithoutGil unlocked;
  return {Module::load(device, bytes)};
}

BoundKernel find_kernel(nb::pointer_and_handle<LoadedModule> self, const std::string& name,
                        std::optional<std::string_view> signature) {
  auto parameters = signature ? std::optional(parse_signature(*signature)) : std::nullopt;
  return {.keeper = nb::borrow(self.h),
          .module = self.p,
          .kernel = without_gil([&] { return self.p->module.kernel(name); }),
          .device = self.p->module.device(),
          .name = name,
          .parameters = std::move(parameters)};
}

Array find_variable(nb::pointer_and_handle<LoadedModule> self, std::string_view name,
                    nb::handle dtype) {
  const DataType type = type_named(dtype);
  const BufferView<std::byte> bytes =
      without_gil([&] { return self.p->module.variable<std::byte>(name); });
  if (bytes.size() % size_of(type) != 0) {
    refuse(PyExc_TypeError, std::string(name) + " has " + std::to_string(bytes.size()) +
                                " bytes, which are no whole elements of " + name_of(type));
  }
  self.p->has_variable_in_use = true;
  return {bytes.device(), bytes.data(), bytes.size() / size_of(type), type, nb::borrow(self.h)};
}

}  // namespace

void bind_kernels(nb::module_& module) {
  bind_launch_shape(module);
  nb::class_<BoundKernel>(module, "Kernel", "A function of a Module, which it keeps alive.",
                          nb::is_weak_referenceable())
      .def_ro("device", &BoundKernel::device, nb::rv_policy::copy, "Where it runs.")
      .def_ro("name", &BoundKernel::name, "As it was asked for.")
      .def(
          "launch",
          [](const BoundKernel& self, const LaunchShape& shape, const nb::args& arguments) {
            Arguments(self, arguments).launch(shape);
          },
          "shape"_a, "arguments"_a,
          "Queues the kernel. A pointer is any library's array, in that library's stream order, a "
          "ctypes pointer, or None.")
      .def("info", kernel_facts, "Its limits, what it uses, and the vendor's handles.")
      .def(
          "occupancy",
          [](const BoundKernel& self, nb::handle threads, nb::handle shared_memory) {
            return self.kernel.occupancy(unsigned_of<std::uint32_t>(threads),
                                         unsigned_of<std::uint32_t>(shared_memory));
          },
          "threads"_a, "shared_memory"_a = 0,
          "How many such blocks one multiprocessor holds at once.")
      .def("__repr__", [](const BoundKernel& self) {
        return "<plugpu.Kernel " + self.name + " on " + self.device.to_string() + '>';
      });

  nb::class_<LoadedModule>(module, "Module", "Code that is loaded on one device.",
                           nb::is_weak_referenceable())
      .def_static("compile", compile_module, "device"_a, "source"_a, "options"_a = nb::tuple(),
                  nb::kw_only(), "name"_a = nb::none(), "headers"_a = nb::none(),
                  "kernels"_a = nb::tuple(),
                  "Compiles for the device. `name` is the path that messages give, `headers` holds "
                  "texts by name, and `kernels` lists templates to instantiate.")
      .def_static("load", load_module, "device"_a, "image"_a,
                  "From the bytes of a bundle, or of a vendor's binary.")
      .def_prop_ro(
          "device", [](const LoadedModule& self) { return self.module.device(); },
          "Where it is loaded.")
      .def("kernel", find_kernel, "name"_a, "signature"_a = nb::none(),
           "By its C++ name. With a signature, such as \"float* y, float a\", a launch converts "
           "numbers and checks the arrays' types.")
      .def("variable", find_variable, "name"_a, "dtype"_a = nb::none(),
           "A __device__ or __constant__ variable. The default type is float32.")
      .def("__repr__", [](const LoadedModule& self) {
        return "<plugpu.Module on " + self.module.device().to_string() + '>';
      });
}

}  // namespace plugpu::python
