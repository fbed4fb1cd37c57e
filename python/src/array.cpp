#include "array.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "streams.hpp"
#include "waits.hpp"

namespace plugpu::python {
namespace {

Shape shape_of(nb::handle given) {
  const auto length_of = [](nb::handle it) { return static_cast<std::int64_t>(unsigned_of(it)); };
  if (nb::isinstance<nb::int_>(given) || PySequence_Check(given.ptr()) == 0) {
    return Shape(std::array{length_of(given)});
  }
  const nb::tuple lengths(given);
  Shape shape(lengths.size());
  std::transform(lengths.begin(), lengths.end(), shape.lengths().begin(), length_of);
  return shape;
}

std::size_t size_in_bytes(std::span<const std::int64_t> shape, DataType type) {
  auto size = static_cast<std::int64_t>(size_of(type));
  bool is_empty = false;
  for (const std::int64_t length : shape) {
    // The strides of an empty array must not overflow either.
    if (length < 0 || __builtin_mul_overflow(size, std::max<std::int64_t>(length, 1), &size)) {
      refuse(PyExc_OverflowError, "the array's size does not fit 63 bits");
    }
    is_empty = is_empty || length == 0;
  }
  return is_empty ? 0 : size;
}

// In place, where returning an Array would move it and destroy it twice.
template <Array::Memory Kind>
nb::typed<nb::object, Array> make_array(Device device, nb::handle shape, nb::handle type) {
  nb::object made = nb::inst_alloc(nb::type<Array>());
  new (nb::inst_ptr<Array>(made)) Array(device, shape_of(shape), type_named(type), Kind);
  nb::inst_mark_ready(made);
  return made;
}

Array from_dlpack(nb::handle producer) {
  std::unique_ptr<Loan> loan = Loan::of_tensor(producer, Loan::Use::array);
  const auto native = loan->stream();
  Array array(std::move(loan), {});
  if (native) {
    const AnyStream theirs = adopted(array.device, *native);
    if (const StreamView ours = array.device.current_stream(); ours != theirs.view) {
      ours.wait(theirs.view.record());
    }
  }
  return array;
}

Array view_of(nb::pointer_and_handle<Array> self, nb::handle first, nb::handle length) {
  const std::size_t offset = unsigned_of(first);
  const std::size_t count = unsigned_of(length);
  const Array& whole = *self.p;
  if (offset > whole.count() || count > whole.count() - offset) {
    refuse(PyExc_IndexError,
           "the view reaches past the array's " + std::to_string(whole.count()) + " elements");
  }
  if (whole.type.bits % CHAR_BIT != 0) {
    refuse(PyExc_TypeError, "the elements are no whole bytes");
  }
  Array part(whole.device, static_cast<char*>(whole.data) + offset * size_of(whole.type), count,
             whole.type, whole.keeper(self.h));
  part.flags = whole.flags;
  part.is_pinned = whole.is_pinned;
  return part;
}

const Array& on_device(const Array& array) {
  if (array.is_pinned) {
    refuse(PyExc_TypeError, "the array is host memory: work on it through numpy.asarray");
  }
  return array;
}

void fill_array(const Array& self, nb::handle value) {
  const ScalarBytes pattern = encode(value, self.type);
  void* data = on_device(self).writable();
  const WithoutGil unlocked;
  check(plugpu_fill(self.device.handle(), data, self.count(), pattern.data(), size_of(self.type)));
}

double norm_of(const Array& self) {
  const plugpu_type type = real_type_number(on_device(self).type);
  wait_for(self.device.current_stream());
  const WithoutGil unlocked;
  return detail::output_of<double>(plugpu_norm, self.device.handle(), type, self.data,
                                   self.count());
}

nb::tuple shape_tuple(const Array& self) {
  return nb::tuple(nb::cast(std::vector(self.shape().begin(), self.shape().end())));
}

std::string describe_array(const Array& self) {
  return "<plugpu.Array " + name_of(self.type) + ' ' + nb::repr(shape_tuple(self)).c_str() +
         (self.is_pinned ? ", pinned for " : " on ") + self.device.to_string() + '>';
}

}  // namespace

Array::Array(Device its_device, Shape its_shape, DataType its_type, Memory memory)
    : device(its_device),
      size(size_in_bytes(its_shape.lengths(), its_type)),
      type(its_type),
      is_pinned(memory == Memory::pinned),
      shape_(std::move(its_shape)) {
  const auto allocate = is_pinned                  ? plugpu_memory_allocate_pinned
                        : memory == Memory::zeroed ? plugpu_memory_allocate_zeroed
                                                   : plugpu_memory_allocate;
  const WithoutGil unlocked;
  check(allocate(device.handle(), size, &data));
  allocation_.reset(data);
}

Array::Array(std::unique_ptr<Loan> loan, Device expected)
    : tensor_(Loan::import(std::move(loan), expected)) {
  const auto info = detail::output_of<plugpu_tensor_info>(plugpu_tensor_get_info, tensor_.handle());
  device = Device(info.device);
  data = info.data;
  size = info.size;
  type = {static_cast<DataType::Code>(info.type_code), info.type_bits, info.type_lanes};
  shape_ = Shape(std::span(info.shape, info.rank));
  flags = info.flags;
}

Array::Array(Device its_device, std::unique_ptr<Loan> loan)
    : device(its_device), loan_(std::move(loan)) {
  const dlpack::Tensor& tensor = loan_->tensor();
  data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  type = {static_cast<DataType::Code>(tensor.type_code), tensor.type_bits, tensor.type_lanes};
  shape_ = Shape(std::span(tensor.shape, tensor.rank));
  size = count() * size_of(type);
  flags = loan_->is_read_only() ? PLUGPU_TENSOR_READ_ONLY : 0;
}

Array::Array(Device its_device, void* first, std::size_t count, DataType its_type, nb::object base)
    : device(its_device),
      data(first),
      size(count * size_of(its_type)),
      type(its_type),
      shape_(std::array{static_cast<std::int64_t>(count)}),
      base_(std::move(base)) {}

Array::~Array() {
  if (tensor_) {
    tensor_ = {};
    return_loans();
  }
}

std::size_t Array::count() const {
  return std::accumulate(shape().begin(), shape().end(), std::size_t{1}, std::multiplies());
}

void* Array::writable() const {
  if ((flags & PLUGPU_TENSOR_READ_ONLY) != 0) {
    refuse(PyExc_ValueError, "the array is read-only");
  }
  return data;
}

void bind_arrays(nb::module_& module) {
  using enum Array::Memory;
  nb::class_<Array> array(module, "Array",
                          "Contiguous memory on a device, with a shape and an element type. It is "
                          "freed in stream order.",
                          nb::type_slots(buffer_slots()), nb::is_weak_referenceable(),
                          nb::pooled());
  bind_exports(array);
  array
      .def_static("empty", make_array<uninitialized>, "device"_a, "shape"_a, "dtype"_a = nb::none(),
                  "Memory that is ready for the device's current stream, and not initialized. The "
                  "default type is float32.")
      .def_static("zeros", make_array<zeroed>, "device"_a, "shape"_a, "dtype"_a = nb::none(),
                  "The same, with a fill of zeros queued.")
      .def_static("pinned", make_array<pinned>, "device"_a, "shape"_a, "dtype"_a = nb::none(),
                  "Page-locked host memory. A copy between it and a device is only queued.")
      .def_static("from_dlpack", from_dlpack, "producer"_a,
                  "Shares another library's array. The current stream waits for its pending work.")
      .def_ro("device", &Array::device, nb::rv_policy::copy, "Where it is, or is pinned for.")
      .def_ro("nbytes", &Array::size, "Its size in bytes.")
      .def_prop_ro(
          "address", [](const Array& self) { return number_of(self.data); },
          "Of the first element.")
      .def_prop_ro("shape", shape_tuple, "The length of each dimension, in row-major order.")
      .def_prop_ro("size", &Array::count, "The number of elements.")
      .def_prop_ro(
          "dtype", [](const Array& self) { return name_of(self.type); },
          "A name such as \"float32\".")
      .def("view", view_of, "offset"_a, "count"_a,
           "Some of the elements, in one dimension, with no copy.")
      .def("fill", fill_array, "value"_a, "Queues a fill.")
      .def("norm", norm_of, "The Euclidean length. Waits.")
      .def("__repr__", describe_array);
}

}  // namespace plugpu::python
