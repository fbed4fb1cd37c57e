#include "loans.hpp"

#include <atomic>

#include "interop/row_major.hpp"
#include "types.hpp"

namespace plugpu::python {
namespace {

// DLPack's DLPackExchangeAPI, which a type offers so that no Python code has to run.
struct ExchangeTable {
  std::uint32_t major;
  std::uint32_t minor;
  const ExchangeTable* older;
  void* allocate;
  int (*take)(void* object, dlpack::Versioned** managed);
  void* give;
  void* view;
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

template <class Managed>
struct CapsuleNames;
template <>
struct CapsuleNames<dlpack::Versioned> {
  static constexpr const char* fresh = "dltensor_versioned";
  static constexpr const char* used = "used_dltensor_versioned";
};
template <>
struct CapsuleNames<dlpack::Legacy> {
  static constexpr const char* fresh = "dltensor";
  static constexpr const char* used = "used_dltensor";
};

constinit std::atomic<Loan*> ended_loans{nullptr};

template <class Managed>
void delete_tensor(Managed* managed) {
  if (managed != nullptr && managed->deleter != nullptr) {
    managed->deleter(reinterpret_cast<typename Managed::Public*>(managed));
  }
}

template <class Managed>
Managed* take_from(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, CapsuleNames<Managed>::fresh) == 0) {
    return nullptr;
  }
  void* managed = PyCapsule_GetPointer(capsule, CapsuleNames<Managed>::fresh);
  PyCapsule_SetName(capsule, CapsuleNames<Managed>::used);
  return static_cast<Managed*>(managed);
}

template <class Managed>
nb::object make_capsule(void* managed) {
  PyObject* capsule = PyCapsule_New(managed, CapsuleNames<Managed>::fresh, [](PyObject* self) {
    delete_tensor(take_from<Managed>(self));
  });
  if (capsule == nullptr) {
    delete_tensor(static_cast<Managed*>(managed));
  }
  return checked(capsule);
}

const ExchangeTable* exchange_table_of(nb::handle producer) {
  constexpr const char* capsule_name = "dlpack_exchange_api";
  static const nb::handle name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  const nb::object capsule = nb::getattr(producer.type(), name, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name) == 0) {
    return nullptr;
  }
  const auto* table =
      static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  while (table != nullptr && table->major != dlpack::major_version) {
    table = table->older;
  }
  return table;
}

// CuPy and Numba tell it in CUDA's array interface, which not every element type has.
std::optional<plugpu_native_stream> stream_in_interface(nb::handle producer) {
  const nb::object interface = nb::getattr(producer, "__cuda_array_interface__", nb::none());
  std::uintptr_t stream = 0;
  if (!nb::isinstance<nb::dict>(interface) ||
      !nb::try_cast(interface.attr("get")("stream"), stream)) {
    return std::nullopt;
  }
  return pointer_at(stream == cuda_default_stream ? 0 : stream);
}

// In a record's format, the names of the fields stand between colons.
bool format_has(std::string_view format, std::string_view letters) {
  bool is_name = false;
  for (const char letter : format) {
    is_name = is_name != (letter == ':');
    if (!is_name && letters.find(letter) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

nb::object stream_argument(DlpackDevice place) {
  if (place.type == dlpack::device_cpu) {
    return nb::none();
  }
  const Device device = device_from_dlpack(place);
  const std::int32_t type = dlpack_device(device).type;
  if (type == dlpack::device_cpu) {
    return nb::none();  // Pinned memory.
  }
  // Waiting for the producer's work would break a capture, in which nothing runs yet.
  const StreamView current = device.current_stream();
  const std::uintptr_t native = current.is_capturing() ? 0 : number_of(current.native());
  return nb::int_(native == 0 && type == dlpack::device_cuda ? cuda_default_stream : native);
}

nb::object ask_for_capsule(nb::handle producer, nb::handle stream) {
  const nb::object ask = producer.attr("__dlpack__");
  try {
    return ask("stream"_a = stream,
               "max_version"_a = nb::make_tuple(dlpack::major_version, dlpack::minor_version));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) {
      throw;
    }
  }
  return ask("stream"_a = stream);
}

}  // namespace

Loan::Loan() {
  managed_.major = dlpack::major_version;
  managed_.minor = dlpack::minor_version;
  managed_.context = legacy_form_.context = this;
  managed_.deleter = hand_back<dlpack::Versioned>;
  legacy_form_.deleter = hand_back<dlpack::Legacy>;
}

nb::object Loan::capsule_for(nb::handle owner, const dlpack::Tensor& tensor, bool is_versioned) {
  return_loans();
  auto* loan = new Loan;
  loan->owner_ = nb::borrow(owner);
  loan->managed_.tensor = loan->legacy_form_.tensor = tensor;
  return is_versioned ? make_capsule<dlpack::Versioned>(&loan->managed_)
                      : make_capsule<dlpack::Legacy>(&loan->legacy_form_);
}

std::unique_ptr<Loan> Loan::of_buffer(nb::handle producer) {
  if (PyObject_CheckBuffer(producer.ptr()) == 0) {
    return nullptr;
  }
  std::unique_ptr<Loan> loan(new Loan);
  Py_buffer& buffer = loan->buffer_;
  if (PyObject_GetBuffer(producer.ptr(), &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    buffer = {};
    return nullptr;
  }
  const std::string_view format = buffer.format != nullptr ? buffer.format : "B";
  if (format_has(format, "O")) {
    refuse(PyExc_TypeError, "the array holds Python objects");
  }
  if (format_has(format, ">!")) {
    refuse(PyExc_BufferError, "the array is big-endian");
  }
  const std::optional<DataType> known = type_of_format(format, buffer.itemsize);
  const DataType type = known.value_or(DataType::of<std::uint8_t>());
  if (known) {
    loan->shape_.assign(buffer.shape, buffer.shape + buffer.ndim);
  } else {
    loan->shape_ = {buffer.len};
  }
  loan->managed_.flags = buffer.readonly != 0 ? dlpack::flag_read_only : 0;
  loan->managed_.tensor = {.data = buffer.buf,
                           .place = {dlpack::device_cpu, 0},
                           .rank = static_cast<std::int32_t>(loan->shape_.size()),
                           .type_code = static_cast<std::uint8_t>(type.code),
                           .type_bits = type.bits,
                           .type_lanes = type.lanes,
                           .shape = loan->shape_.data(),
                           .strides = nullptr,
                           .byte_offset = 0};
  return loan;
}

std::unique_ptr<Loan> Loan::of_tensor(nb::handle producer, Use use) {
  if (std::unique_ptr<Loan> loan(new Loan); loan->take_through_table(producer)) {
    return loan;
  }
  if (!nb::hasattr(producer, "__dlpack__")) {
    refuse(PyExc_TypeError, std::string("cannot take ") + nb::inst_name(producer).c_str() +
                                " as an array: it has no __dlpack__" +
                                (use == Use::operand ? ", and no contiguous buffer" : ""));
  }
  std::unique_ptr<Loan> loan(new Loan);
  const nb::object place = producer.attr("__dlpack_device__")();
  const DlpackDevice where{nb::cast<std::int32_t>(nb::int_(place[0])),
                           nb::cast<std::int32_t>(place[1])};
  if (use == Use::operand && where.type != dlpack::device_cpu) {
    loan->stream_ = stream_in_interface(producer);
  }
  loan->take_capsule(ask_for_capsule(
      producer, loan->stream_ ? nb::int_(unordered_stream) : stream_argument(where)));
  return loan;
}

bool Loan::take_through_table(nb::handle producer) {
  const ExchangeTable* table = exchange_table_of(producer);
  if (table == nullptr) {
    return false;
  }
  if (table->take(producer.ptr(), &versioned_) != 0) {
    nb::raise_python_error();
  }
  const dlpack::Tensor& taken = versioned_->tensor;
  // Only PyTorch's __dlpack__ refuses a tensor that is still to be conjugated.
  if (taken.type_code == dlpack::type_complex) {
    return false;
  }
  managed_.flags = versioned_->flags;
  managed_.tensor = taken;
  const bool is_on_host = taken.place.type == dlpack::device_cpu ||
                          taken.place.type == dlpack::device_cuda_pinned ||
                          taken.place.type == dlpack::device_rocm_pinned;
  if (!is_on_host &&
      table->current_stream(taken.place.type, taken.place.id, &stream_.emplace()) != 0) {
    nb::raise_python_error();
  }
  return true;
}

void Loan::take_capsule(nb::handle capsule) {
  versioned_ = take_from<dlpack::Versioned>(capsule.ptr());
  legacy_ = take_from<dlpack::Legacy>(capsule.ptr());
  if (legacy_ != nullptr) {
    managed_.tensor = legacy_->tensor;
  } else if (versioned_ != nullptr && versioned_->major == dlpack::major_version) {
    managed_.flags = versioned_->flags;
    managed_.tensor = versioned_->tensor;
  } else {
    refuse(PyExc_BufferError, "__dlpack__ gave no unused capsule of DLPack's version 1");
  }
}

bool Loan::is_plain() const {
  const dlpack::Tensor& it = tensor();
  const unsigned alignment = core::element_alignment(it.type_code, it.type_bits);
  return !it.place.has_handles() && it.type_bits % CHAR_BIT == 0 &&
         (number_of(it.data) + it.byte_offset) % alignment == 0 && !core::axis_out_of_order(it);
}

bool Loan::is_buffer_of_a_pointer() const {
  if (!is_buffer_of_one_value() || buffer_.format == nullptr) {
    return false;
  }
  // As ctypes writes them: "<P" and "<z" for void* and char*, and "&<f" for float*.
  const std::string_view format = buffer_.format;
  return format.starts_with('&') || format.ends_with('P') || format.ends_with('z');
}

Loan::~Loan() {
  delete_tensor(versioned_);
  delete_tensor(legacy_);
  if (buffer_.obj != nullptr) {
    PyBuffer_Release(&buffer_);
  }
}

ImportedTensor Loan::import(std::unique_ptr<Loan> loan, Device expected) {
  ImportedTensor tensor(reinterpret_cast<DLManagedTensorVersioned*>(&loan->managed_), expected);
  static_cast<void>(loan.release());
  return_loans();
  return tensor;
}

template <class Managed>
void Loan::hand_back(typename Managed::Public* managed) noexcept {
  auto* loan = static_cast<Loan*>(reinterpret_cast<Managed*>(managed)->context);
  loan->next_ = ended_loans.load();
  while (!ended_loans.compare_exchange_weak(loan->next_, loan)) {
  }
}

void return_loans() {
  // A producer may own an Array in turn, and a long chain of those must not overflow the stack.
  thread_local bool is_returning = false;
  if (ended_loans.load(std::memory_order_relaxed) == nullptr || std::exchange(is_returning, true)) {
    return;
  }
  const nb::error_scope keeps_a_pending_exception;
  while (Loan* loan = ended_loans.exchange(nullptr)) {
    while (loan != nullptr) {
      delete std::exchange(loan, loan->next_);
    }
  }
  is_returning = false;
}

nb::object capsule_of(DLManagedTensorVersioned* managed) {
  return make_capsule<dlpack::Versioned>(managed);
}

nb::object capsule_of(DLManagedTensor* managed) {
  return make_capsule<dlpack::Legacy>(managed);
}

}  // namespace plugpu::python
