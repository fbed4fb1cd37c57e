#pragma once

// Other libraries' memory, through DLPack or the buffer protocol.

#include <memory>
#include <optional>
#include <vector>

#include "bindings.hpp"
#include "interop/dlpack_abi.hpp"

namespace plugpu::python {

namespace dlpack = core::dlpack;

// Values of DLPack's `stream` that are no handles.
inline constexpr int unordered_stream = -1;
inline constexpr int cuda_default_stream = 1;

// Keeps a producer's memory alive. It is made and destroyed with the interpreter's lock held.
class Loan {
 public:
  // Null, with no exception set, if the object has no contiguous buffer.
  static std::unique_ptr<Loan> of_buffer(nb::handle producer);

  // For an operand a slower look for the producer's stream is worth it.
  enum class Use { array, operand };
  static std::unique_ptr<Loan> of_tensor(nb::handle producer, Use use);

  // The other way: a capsule for host memory that `owner` keeps alive, where the core lends none.
  static nb::object capsule_for(nb::handle owner, const dlpack::Tensor& tensor, bool is_versioned);

  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  [[nodiscard]] const dlpack::Tensor& tensor() const { return managed_.tensor; }
  [[nodiscard]] bool is_read_only() const { return (managed_.flags & dlpack::flag_read_only) != 0; }
  [[nodiscard]] std::size_t buffer_size() const { return buffer_.len; }
  [[nodiscard]] bool is_buffer_of_one_value() const { return buffer_.ndim == 0; }
  [[nodiscard]] bool is_buffer_of_a_pointer() const;

  // Whether it has an address, and whole, aligned elements with no gaps.
  [[nodiscard]] bool is_plain() const;

  // The producer's current stream, if it told, and then nothing has been ordered yet. Otherwise the
  // device's current stream follows the producer's work.
  [[nodiscard]] std::optional<plugpu_native_stream> stream() const { return stream_; }

  // Hands the loan to the core, which ends it once no queued work uses the memory.
  static ImportedTensor import(std::unique_ptr<Loan> loan, Device expected);

 private:
  friend void return_loans();

  Loan();
  bool take_through_table(nb::handle producer);
  void take_capsule(nb::handle capsule);
  template <class Managed>
  static void hand_back(typename Managed::Public* managed) noexcept;

  dlpack::Versioned managed_{};
  dlpack::Legacy legacy_form_{};
  nb::object owner_;
  dlpack::Versioned* versioned_ = nullptr;
  dlpack::Legacy* legacy_ = nullptr;
  Py_buffer buffer_{};
  std::vector<std::int64_t> shape_;
  std::optional<plugpu_native_stream> stream_;
  Loan* next_ = nullptr;
};

// Destroys the loans that the core has ended. It may end one on a thread without the interpreter's
// lock, or while the interpreter shuts down, where no producer's code may run.
void return_loans();

// A capsule that deletes the tensor unless a consumer takes it.
nb::object capsule_of(DLManagedTensorVersioned* managed);
nb::object capsule_of(DLManagedTensor* managed);

}  // namespace plugpu::python
