#pragma once

#include <memory>
#include <span>

#include "loans.hpp"
#include "shape.hpp"
#include "types.hpp"

namespace plugpu::python {

// A contiguous range with a shape and an element type.
class Array {
 public:
  enum class Memory { uninitialized, zeroed, pinned };

  Array(Device its_device, Shape its_shape, DataType its_type, Memory memory);

  // Another library's, on `expected` if that is a device.
  Array(std::unique_ptr<Loan> loan, Device expected);

  // A plain loan that the core is not told of, for work that its producer will not overtake. With
  // no device it is ordinary host memory.
  Array(Device its_device, std::unique_ptr<Loan> loan);

  // Elements in a row, which `base` keeps alive.
  Array(Device its_device, void* first, std::size_t count, DataType its_type, nb::object base);

  Array(Array&&) noexcept = default;
  ~Array();

  [[nodiscard]] std::span<const std::int64_t> shape() const { return shape_.lengths(); }
  [[nodiscard]] std::size_t count() const;

  // For copies and draws, which take host memory as PLUGPU_HOST.
  [[nodiscard]] plugpu_device place() const { return is_pinned ? PLUGPU_HOST : device.handle(); }

  // Raises ValueError if it is read-only.
  [[nodiscard]] void* writable() const;

  // What a view of this array, `self`, holds. Never another view: a long chain of them would
  // overflow the stack as it is destroyed.
  [[nodiscard]] nb::object keeper(nb::handle self) const {
    return base_.is_valid() ? base_ : nb::borrow(self);
  }

  Device device;  // None for a buffer's host memory.
  void* data = nullptr;
  std::size_t size = 0;
  DataType type;
  std::uint32_t flags = 0;  // PLUGPU_TENSOR_*
  bool is_pinned = false;

 private:
  Shape shape_;
  detail::Owned<void*, plugpu_memory_free_async> allocation_;
  ImportedTensor tensor_;
  std::unique_ptr<Loan> loan_;
  nb::object base_;
};

// DLPack and the buffer protocol, for other libraries to use an Array.
void bind_exports(nb::class_<Array>& array);
const PyType_Slot* buffer_slots();

}  // namespace plugpu::python
