// The clGet…Info calls. `keys` are the parameters that come before the size of the answer.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "calls.hpp"

namespace plugpu::opencl {

// None if the driver does not tell.
template <typename Value, typename Function, typename... Keys>
std::optional<Value> query(Function function, Keys... keys) noexcept {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  if (function(keys..., sizeof(Value), &value, nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  return value;
}

// Empty if the driver does not tell.
template <typename Function, typename... Keys>
std::string query_text(Function function, Keys... keys) {
  std::size_t size = 0;
  if (function(keys..., 0, nullptr, &size) != CL_SUCCESS) {
    return {};
  }
  std::string text(size, '\0');
  if (function(keys..., size, text.data(), nullptr) != CL_SUCCESS) {
    return {};
  }
  return text.substr(0, text.find('\0'));
}

}  // namespace plugpu::opencl
