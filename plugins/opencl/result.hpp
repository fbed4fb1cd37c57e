// Turns OpenCL's results into the SDK's errors.
#pragma once

#include <plugpu/sdk/error.hpp>
#include <string>
#include <string_view>

#include "calls.hpp"

namespace plugpu::opencl {

// "CL_INVALID_VALUE, -30"
std::string result_text(cl_int result);

// `what` names the call, or says what went wrong.
[[noreturn]] void fail(cl_int result, std::string_view what);
[[noreturn]] void fail(cl_int result, std::string_view what, plugpu_status status);

inline void check(cl_int result, const char* call) {
  if (result != CL_SUCCESS) [[unlikely]] {
    fail(result, std::string(call) + " failed");
  }
}

}  // namespace plugpu::opencl
