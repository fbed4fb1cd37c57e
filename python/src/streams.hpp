#pragma once

#include <memory>

#include "bindings.hpp"

namespace plugpu::python {

// Python's one class for owners and views.
struct AnyStream {
  explicit AnyStream(StreamView viewed) : view(viewed) {}
  explicit AnyStream(std::shared_ptr<const Stream> owned) : view(*owned), owner(std::move(owned)) {}

  StreamView view;
  nb::object foreign;  // The other library's object for an adopted stream, which must outlive it.
  std::shared_ptr<const Stream> owner;
};

// Another library's stream. All who hold one at the same time share a handle, so that an exported
// tensor need not wait for the device as long as the program holds its consumer's stream.
AnyStream adopted(Device device, plugpu_native_stream native);

}  // namespace plugpu::python
