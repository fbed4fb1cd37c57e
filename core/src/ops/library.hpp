#pragma once

#include <memory>

#include "runtime/handle_table.hpp"
#include "runtime/target.hpp"

namespace plugpu::core {

struct LibraryHandle;

// The use of a vendor library's handle, for work on one stream.
class Loan {
 public:
  Loan(const Target& target, plugpu_library library);
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  // Sends the handle's work to the stream, in the library's default modes.
  void bind() const;

  [[nodiscard]] void* native() const noexcept;

 private:
  std::shared_ptr<Stream> stream_;
  plugpu_library library_;
  LibraryHandle* handle_ = nullptr;
};

using LoanTable = HandleTable<plugpu_loan, std::unique_ptr<Loan>, HandleKind::loan>;

// The backend is running. Throws PLUGPU_UNSUPPORTED if it has no such library.
plugpu_library_info library_info(const Backend& backend, plugpu_library library);

// Destroys the handles that are not in use.
void trim_libraries(Device& device);

}  // namespace plugpu::core
