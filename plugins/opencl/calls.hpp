// The OpenCL functions that the plugin calls, found in the ICD loader at run time.
#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

namespace plugpu::opencl {

// clang-format off
#define PLUGPU_OPENCL_CALLS(CALL)                                                              \
  CALL(GetPlatformIDs) CALL(GetPlatformInfo) CALL(GetDeviceIDs) CALL(GetDeviceInfo)            \
  CALL(GetExtensionFunctionAddressForPlatform)                                                 \
  CALL(CreateContext) CALL(RetainContext) CALL(ReleaseContext)                                 \
  CALL(CreateCommandQueue) CALL(RetainCommandQueue) CALL(ReleaseCommandQueue)                  \
  CALL(GetCommandQueueInfo) CALL(Flush) CALL(Finish)                                           \
  CALL(CreateBuffer) CALL(CreateSubBuffer) CALL(RetainMemObject) CALL(ReleaseMemObject)        \
  CALL(GetMemObjectInfo)                                                                       \
  CALL(CreateUserEvent) CALL(SetUserEventStatus) CALL(RetainEvent) CALL(ReleaseEvent)          \
  CALL(GetEventInfo) CALL(GetEventProfilingInfo) CALL(WaitForEvents)                           \
  CALL(CreateProgramWithSource) CALL(CreateProgramWithBinary) CALL(BuildProgram)               \
  CALL(CompileProgram) CALL(LinkProgram) CALL(RetainProgram) CALL(ReleaseProgram)              \
  CALL(GetProgramInfo) CALL(GetProgramBuildInfo)                                               \
  CALL(CreateKernel) CALL(RetainKernel) CALL(ReleaseKernel) CALL(SetKernelArg)                 \
  CALL(GetKernelInfo) CALL(GetKernelArgInfo) CALL(GetKernelWorkGroupInfo)                      \
  CALL(EnqueueReadBuffer) CALL(EnqueueWriteBuffer) CALL(EnqueueCopyBuffer)                     \
  CALL(EnqueueReadBufferRect) CALL(EnqueueWriteBufferRect) CALL(EnqueueCopyBufferRect)         \
  CALL(EnqueueFillBuffer) CALL(EnqueueMapBuffer) CALL(EnqueueUnmapMemObject)                   \
  CALL(EnqueueNDRangeKernel) CALL(EnqueueMarkerWithWaitList) CALL(EnqueueBarrierWithWaitList)
// clang-format on

// These are null in a loader for OpenCL 1.2.
#define PLUGPU_OPENCL_SVM_CALLS(CALL) CALL(SVMAlloc) CALL(SVMFree) CALL(SetKernelArgSVMPointer)

struct Calls {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define PLUGPU_OPENCL_DECLARE(name) decltype(&cl##name) name = nullptr;
  PLUGPU_OPENCL_CALLS(PLUGPU_OPENCL_DECLARE)
  PLUGPU_OPENCL_SVM_CALLS(PLUGPU_OPENCL_DECLARE)
#undef PLUGPU_OPENCL_DECLARE
};

// Set once, by open_loader().
inline constinit Calls cl;

inline constexpr const char* loader_name = "libOpenCL.so.1";

// Fails with PLUGPU_NO_DRIVER or PLUGPU_DRIVER_TOO_OLD.
void open_loader();

}  // namespace plugpu::opencl
