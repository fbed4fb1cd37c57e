#include "event.hpp"

#include "built_in.hpp"

namespace plugpu::opencl {
namespace {

// NVIDIA's markers have no time, and OpenCL does not promise one. Every driver times a kernel.
struct TimedKernel : BuiltIn {
  explicit TimedKernel(Device& device)
      : BuiltIn(device, "plugpu_timed", "__kernel void plugpu_timed() {}\n", "") {}
};

constinit PerDevice<TimedKernel> timed_kernels;

// PoCL does time its markers, and would take a second to compile.
bool times_markers(const Device& device) {
  return device.facts().is_pocl;
}

}  // namespace

void Event::record(Stream& stream) {
  EventRef fresh;
  if (is_timed_) {
    fresh = stream.timestamp(times_markers(device_) ? nullptr : timed_kernels[device_].native());
  } else {
    fresh = stream.tail();
  }
  const std::lock_guard lock(mutex_);
  std::swap(latest_, fresh);
}

cl_ulong Event::time() {
  cl_ulong time = 0;
  if (times_markers(device_) || timed_kernels[device_]) {
    check(cl.GetEventProfilingInfo(latest().get(), CL_PROFILING_COMMAND_END, sizeof time, &time,
                                   nullptr),
          "clGetEventProfilingInfo");
  }
  if (time == 0) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the driver gives no time for the event");
  }
  return time;
}

}  // namespace plugpu::opencl
