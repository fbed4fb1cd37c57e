// A counted reference to an OpenCL object.
#pragma once

#include <utility>

#include "calls.hpp"
#include "result.hpp"

namespace plugpu::opencl {

template <typename Handle, auto Retain, auto Release>
class Ref {
 public:
  Ref() noexcept = default;

  // Takes over a reference that the caller has.
  explicit Ref(Handle handle) noexcept : handle_(handle) {}

  Ref(const Ref& other) noexcept : Ref(share(other.handle_)) {}
  Ref(Ref&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Ref() {
    if (handle_ != nullptr) {
      (cl.*Release)(handle_);
    }
  }

  // Adds a reference.
  static Ref share(Handle handle) noexcept {
    if (handle != nullptr) {
      (cl.*Retain)(handle);
    }
    return Ref(handle);
  }

  // For the calls that return an object, and give their result through their last parameter.
  template <typename Function, typename... Arguments>
  static Ref make(const char* name, Function function, Arguments... arguments) {
    cl_int result = CL_SUCCESS;
    const Handle made = function(arguments..., &result);
    check(result, name);
    return Ref(made);
  }

  [[nodiscard]] Handle get() const noexcept { return handle_; }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

 private:
  Handle handle_ = nullptr;
};

using BufferRef = Ref<cl_mem, &Calls::RetainMemObject, &Calls::ReleaseMemObject>;
using ContextRef = Ref<cl_context, &Calls::RetainContext, &Calls::ReleaseContext>;
using EventRef = Ref<cl_event, &Calls::RetainEvent, &Calls::ReleaseEvent>;
using KernelRef = Ref<cl_kernel, &Calls::RetainKernel, &Calls::ReleaseKernel>;
using ProgramRef = Ref<cl_program, &Calls::RetainProgram, &Calls::ReleaseProgram>;
using QueueRef = Ref<cl_command_queue, &Calls::RetainCommandQueue, &Calls::ReleaseCommandQueue>;

}  // namespace plugpu::opencl
