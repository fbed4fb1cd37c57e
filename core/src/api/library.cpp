#include "ops/library.hpp"

#include "api/objects.hpp"

using namespace plugpu::core;

int32_t plugpu_library_is_available(plugpu_backend backend, plugpu_library library) {
  auto info = make_record<plugpu_library_info>();
  return plugpu_library_get_info(backend, library, &info) == PLUGPU_OK ? 1 : 0;
}

plugpu_status plugpu_library_get_info(plugpu_backend backend, plugpu_library library,
                                      plugpu_library_info* info) {
  return entry(__func__, [&] {
    write_record(info, library_info(running(from_handle(backend)), library), "info");
  });
}

plugpu_status plugpu_library_borrow(plugpu_device device, plugpu_library library, plugpu_loan* loan,
                                    void** handle) {
  return entry(__func__, [&] {
    plugpu_loan& loan_result = required(loan, "loan");
    void*& handle_result = required(handle, "handle");
    auto made = std::make_unique<Loan>(Target(current_stream(from_handle(device))), library);
    made->bind();
    void* native = made->native();
    loan_result = LoanTable::insert(std::move(made));
    handle_result = native;
  });
}

plugpu_status plugpu_library_return(plugpu_loan loan) {
  return release_entry(__func__, loan, [](plugpu_loan one) { LoanTable::take(one); });
}
