#pragma once

// Parameter types that take either vendor's spelling of an argument, so that one function serves
// as the entry of both.

#include <cstdint>
#include <cstring>

#include "simulator/code.hpp"

namespace standin {

// A CUdeviceptr or a pointer.
struct Address {
  Address(unsigned long long number) : value(number) {}
  Address(const void* pointer) : value(reinterpret_cast<std::uintptr_t>(pointer)) {}

  [[nodiscard]] char* pointer() const {
    return reinterpret_cast<char*>(value);  // NOLINT(performance-no-int-to-ptr)
  }

  std::uintptr_t value;
};

// Where to put a result, whose type may be any that has the representation of `Value`.
template <class Value>
class Out {
 public:
  template <class Theirs>
  Out(Theirs* place) : place_(place) {
    static_assert(sizeof(Theirs) == sizeof(Value));  // NOLINT(bugprone-sizeof-expression)
  }

  void set(const Value& value) const {
    require(place_ != nullptr, Code::invalid_value, "an output is null");
    set_if_wanted(value);
  }

  void set_if_wanted(const Value& value) const {
    if (place_ != nullptr) {
      std::memcpy(place_, &value, sizeof value);
    }
  }

 private:
  void* place_;
};

}  // namespace standin
