// Lending an Array to another library.

#include "array.hpp"
#include "errors.hpp"
#include "interop/row_major.hpp"
#include "streams.hpp"
#include "waits.hpp"

namespace plugpu::python {
namespace {

using Pair = std::pair<std::int32_t, std::int32_t>;

Pair place_of(const Array& array) {
  const DlpackDevice place =
      array.is_pinned ? DlpackDevice{dlpack::device_cpu, 0} : dlpack_device(array.device);
  return {place.type, place.id};
}

// Nothing if the host is to wait, which suits any consumer.
std::optional<AnyStream> consumer_of(const Array& array, std::optional<std::intptr_t> stream) {
  const bool is_on_host = place_of(array).first == dlpack::device_cpu;
  if (stream == unordered_stream && !array.is_pinned) {
    return AnyStream(array.device.current_stream());
  }
  if (stream && *stream != unordered_stream && (is_on_host || *stream < 0)) {
    refuse(PyExc_BufferError,
           std::to_string(*stream) + " is no stream of " + array.device.to_string());
  }
  if (is_on_host) {
    wait_for(array.device.current_stream());
    return std::nullopt;
  }
  // The consumer may destroy its stream before the tensor, so this adoption ends with the call,
  // unless the program holds one too.
  return adopted(array.device, pointer_at(stream == cuda_default_stream ? 0 : stream.value_or(0)));
}

nb::object to_capsule(const Array& array, std::optional<std::intptr_t> stream,
                      std::optional<Pair> max_version, std::optional<Pair> wanted,
                      std::optional<bool> copy) try {
  if (copy.value_or(false) || wanted.value_or(place_of(array)) != place_of(array)) {
    refuse(PyExc_BufferError,
           "the array can only be shared as it is, on " + array.device.to_string());
  }
  const std::optional<AnyStream> consumer = consumer_of(array, stream);
  const plugpu_tensor_info info{.struct_size = sizeof info,
                                .flags = array.flags,
                                .device = array.device.handle(),
                                .data = array.data,
                                .size = array.size,
                                .shape = array.shape().data(),
                                .rank = static_cast<std::int32_t>(array.shape().size()),
                                .type_code = static_cast<std::uint8_t>(array.type.code),
                                .type_bits = array.type.bits,
                                .type_lanes = array.type.lanes};
  const bool is_versioned = max_version.value_or(Pair{}).first >= 1;
  if (array.is_pinned) {
    return Loan::capsule_for(nb::find(array),
                             {.data = info.data,
                              .place = {dlpack::device_cpu, 0},
                              .rank = info.rank,
                              .type_code = info.type_code,
                              .type_bits = info.type_bits,
                              .type_lanes = info.type_lanes,
                              .shape = const_cast<std::int64_t*>(info.shape),
                              .strides = nullptr,
                              .byte_offset = 0},
                             is_versioned);
  }
  plugpu_stream handle = consumer ? consumer->view.handle() : nullptr;
  if (!is_versioned) {
    return capsule_of(
        detail::output_of<DLManagedTensor*>(plugpu_dlpack_export_legacy, &info, handle));
  }
  return capsule_of(
      detail::output_of<DLManagedTensorVersioned*>(plugpu_dlpack_export, &info, handle));
} catch (const Error& error) {
  if (error.status() != Status::invalid_argument && error.status() != Status::unsupported) {
    throw;
  }
  refuse(PyExc_BufferError, error.what());
}

void describe_buffer(nb::handle self, Py_buffer& buffer, int wanted) {
  const auto& array = nb::cast<const Array&>(self);
  const ElementType* type = find_type(array.type);
  if (place_of(array).first != dlpack::device_cpu) {
    refuse(PyExc_BufferError,
           "the array is on " + array.device.to_string() + ": plugpu.copy it to the host");
  }
  if (type == nullptr || type->format == nullptr) {
    refuse(PyExc_BufferError, "the buffer protocol has no " + name_of(array.type) + ": use DLPack");
  }
  if ((wanted & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && array.shape().size() > 1) {
    refuse(PyExc_BufferError, "the array is in row-major order");
  }
  wait_for(array.device.current_stream());

  const auto item_size = static_cast<Py_ssize_t>(size_of(array.type));
  auto strides = std::make_unique<std::vector<Py_ssize_t>>(core::row_major_strides(array.shape()));
  for (Py_ssize_t& stride : *strides) {
    stride *= item_size;
  }
  if (PyBuffer_FillInfo(&buffer, self.ptr(), array.data, static_cast<Py_ssize_t>(array.size),
                        (array.flags & PLUGPU_TENSOR_READ_ONLY) != 0 ? 1 : 0, wanted) != 0) {
    nb::raise_python_error();
  }
  if ((wanted & PyBUF_ND) == PyBUF_ND) {
    buffer.itemsize = item_size;
    buffer.ndim = static_cast<int>(array.shape().size());
    buffer.shape = const_cast<Py_ssize_t*>(array.shape().data());
    buffer.strides = buffer.strides != nullptr ? strides->data() : nullptr;
    buffer.format = buffer.format != nullptr ? const_cast<char*>(type->format) : nullptr;
  }
  buffer.internal = strides.release();
}

// Note [NumPy hides a buffer's failure]
// NumPy asks for the buffer, drops any exception, and then calls __array__. But a wait reports a
// failed kernel, or Ctrl-C, only once. So each thread keeps its latest failure for __array__.
class HiddenFailure {
 public:
  static void forget() { Py_CLEAR(latest().exception); }

  // Of the pending exception it keeps a copy, as the original will gather frames and their arrays.
  static void keep(nb::handle array) {
    nb::python_error pending;
    nb::object kept = nb::borrow(pending.value());
    try {
      kept = nb::module_::import_("copy").attr("copy")(kept);
    } catch (const nb::python_error&) {  // NOLINT(bugprone-empty-catch): then the original serves.
    }
    forget();
    latest() = {array.ptr(), kept.release().ptr()};
    pending.restore();
  }

  static void raise_if_of(nb::handle array) {
    if (latest().exception != nullptr && latest().array == array.ptr()) {
      const nb::object exception = nb::steal(std::exchange(latest().exception, nullptr));
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
      nb::raise_python_error();
    }
  }

 private:
  struct Failure {
    const PyObject* array;
    PyObject* exception;
  };

  static Failure& latest() {
    thread_local Failure failure{};
    return failure;
  }
};

int get_buffer(PyObject* self, Py_buffer* buffer, int wanted) noexcept {
  buffer->obj = nullptr;
  HiddenFailure::forget();
  try {
    describe_buffer(self, *buffer, wanted);
    return 0;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_python_error(error);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
  }
  HiddenFailure::keep(self);
  return -1;
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) noexcept {
  delete static_cast<std::vector<Py_ssize_t>*>(buffer->internal);
}

}  // namespace

const PyType_Slot* buffer_slots() {
  static const std::array<PyType_Slot, 3> slots{{
      {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
      {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
      {0, nullptr},
  }};
  return slots.data();
}

void bind_exports(nb::class_<Array>& array) {
  array.def("__dlpack_device__", place_of)
      .def("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      // NumPy asks this once the buffer was refused, and would otherwise wrap the object itself.
      .def("__array__", [](nb::handle self, const nb::args& arguments, const nb::kwargs& options) {
        HiddenFailure::raise_if_of(self);
        const nb::object view = checked(PyMemoryView_FromObject(self.ptr()));
        return nb::module_::import_("numpy").attr("asarray")(view, *arguments, **options);
      });
}

}  // namespace plugpu::python
