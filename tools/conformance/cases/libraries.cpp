#include <plugpu/abi/ext/library.h>

#include <plugpu/plugpu.hpp>
#include <string>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

void expect_lending(const Subject& subject, Library library) {
  const std::string name = library_info(subject.backend(), library).name;
  expect(!name.empty(), "library {} has no name", static_cast<int>(library));
  const DeviceGuard on_device(subject.device);
  const LibraryHandle held(subject.device, library);
  expect(held.native() != nullptr, "the {} handle is null", name);
  if (library == Library::random) {
    expect_error(Status::invalid_state, "borrowing the one vendor generator twice",
                 [&] { LibraryHandle(subject.device, library); });
    return;
  }
  void* returned = nullptr;
  const auto borrow = [&](std::size_t) {
    const Stream stream(subject.device);
    const StreamGuard on_stream(stream);
    const LibraryHandle handle(subject.device, library);
    expect(handle.native() != held.native(), "two borrowers hold the same {} handle", name);
    expect(returned == nullptr || returned == handle.native(), "an idle {} handle was not reused",
           name);
    returned = handle.native();
  };
  on_threads(1, borrow);
  subject.device
      .synchronize();  // A handle is not idle while its last stream may still be using it.
  on_threads(1, borrow);
}

CONFORMANCE_CASE(libraries, "each handle has one borrower at a time, and is reused") {
  subject.require(PLUGPU_EXT_LIBRARY);
  bool found = false;
  for (const Library library : {Library::blas, Library::sparse, Library::dnn, Library::random}) {
    if (library_is_available(subject.backend(), library)) {
      found = true;
      expect_lending(subject, library);
    } else {
      expect_error(Status::unsupported, "borrowing from a library that is not available",
                   [&] { LibraryHandle(subject.device, library); });
    }
  }
  if (!found) {
    skip("none of the vendor's libraries is installed");
  }
  subject.device.trim();
}

}  // namespace
}  // namespace plugpu::conformance
