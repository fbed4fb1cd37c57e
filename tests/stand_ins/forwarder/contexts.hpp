#pragma once

// How a HIP call reaches the CUDA driver.
//
// Each HIP device is a CUDA context of its own, not the primary one, and is current only during a
// call. So the two backends share no default stream, current device or fault, as two vendors would.

#include <hip/hip_runtime_api.h>

#include <bit>
#include <type_traits>

#include "cuda/driver_calls.hpp"

namespace standin::forwarder {

struct Calls : plugpu::cuda::DriverCalls {
  using DriverCalls::DriverCalls;

  static constexpr int plain_context_version = 3020;

  CUresult (*context_create)(CUcontext*, unsigned, CUdevice) = optional("cuCtxCreate",
                                                                        plain_context_version);
  PFN_cuCtxPushCurrent_v4000 context_push = required("cuCtxPushCurrent");
  PFN_cuCtxPopCurrent_v4000 context_pop = required("cuCtxPopCurrent");
  PFN_cuMemcpyAsync_v4000 copy_any = required("cuMemcpyAsync");
  CUresult (*graph_nodes)(CUgraph, CUgraphNode*, size_t*) = required("cuGraphGetNodes");
  CUresult (*graph_edges)(CUgraph, CUgraphNode*, CUgraphNode*,
                          size_t*) = required("cuGraphGetEdges");
};

// Starts the driver. Null, and `start_result` says why, if that failed.
const Calls* driver();
CUresult start_result();

// The two APIs number their errors alike. A failure is kept for hipGetLastError.
hipError_t finish(CUresult result);
hipError_t take_last_error();

int& thread_device();

// Made on first need.
CUresult device_context(int device, CUcontext* context);

// The device of a stream, event, module or graph. For null, and for what the forwarder did not
// make, it is the thread's device.
int device_of(const void* object);
void remember(const void* object, int device);
void forget(const void* object);

// Makes a device's context current while it lives.
class Entered {
 public:
  explicit Entered(int device);
  ~Entered();
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

  [[nodiscard]] CUresult result() const { return result_; }

 private:
  CUresult result_;
};

// HIP's handles, addresses and enumerations have the representation of CUDA's.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_convertible_v<From, To>) {
    return value;
  } else {
    return std::bit_cast<To>(value);
  }
}

template <class Owner, class... Parameters, class... Arguments>
CUresult invoke(CUresult (*Owner::*entry)(Parameters...), Arguments... arguments) {
  if (driver() == nullptr) {
    return start_result();
  }
  if (driver()->*entry == nullptr) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  return (driver()->*entry)(convert<Parameters>(arguments)...);
}

// For a call that needs no context.
template <class... Arguments>
hipError_t forward(Arguments... arguments) {
  return finish(invoke(arguments...));
}

template <class... Arguments>
hipError_t forward_on(int device, Arguments... arguments) {
  const Entered entered(device);
  return finish(entered.result() == CUDA_SUCCESS ? invoke(arguments...) : entered.result());
}

template <class Entry, class Object, class... Arguments>
hipError_t forward_create(int device, Entry entry, Object* made, Arguments... arguments) {
  const hipError_t result = forward_on(device, entry, made, arguments...);
  if (result == hipSuccess) {
    remember(*made, device);
  }
  return result;
}

template <class Entry, class Object>
hipError_t forward_destroy(Entry entry, Object object) {
  const int device = device_of(object);
  // First, because another thread may be given the same handle as soon as it is destroyed.
  forget(object);
  return forward_on(device, entry, object);
}

}  // namespace standin::forwarder
