// HIP's calls about streams, events, kernels and graphs.

#include "forwarder/contexts.hpp"

using namespace standin::forwarder;  // NOLINT(google-build-using-namespace)

namespace {

// For a call whose first argument decides the device.
template <class Entry, class Object, class... Arguments>
hipError_t forward_with(Entry entry, Object object, Arguments... arguments) {
  return forward_on(device_of(object), entry, object, arguments...);
}

}  // namespace

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return forward_create(thread_device(), &Calls::stream_create, stream, flags, priority);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return forward_destroy(&Calls::stream_destroy, stream);
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return forward_with(&Calls::stream_query, stream);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return forward_with(&Calls::stream_synchronize, stream);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return forward_with(&Calls::stream_wait, stream, event, flags);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* user,
                                unsigned flags) {
  return forward_with(&Calls::stream_add_callback, stream, callback, user, flags);
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return forward_with(&Calls::stream_priority, stream, priority);
}

int hipGetStreamDeviceId(hipStream_t stream) {
  return device_of(stream);
}

hipError_t hipStreamWaitValue64(hipStream_t stream, void* counter, uint64_t value, unsigned flags,
                                uint64_t mask) {
  if (flags != hipStreamWaitValueGte || mask != UINT64_MAX) {
    return finish(CUDA_ERROR_NOT_SUPPORTED);
  }
  return forward_with(&Calls::wait_value, stream, counter, value, CU_STREAM_WAIT_VALUE_GEQ);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* counter, uint64_t value,
                                 unsigned flags) {
  return forward_with(&Calls::write_value, stream, counter, value, flags);
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  constexpr unsigned shared_flags = hipEventBlockingSync | hipEventDisableTiming;
  return forward_create(thread_device(), &Calls::event_create, event, flags & shared_flags);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return forward_destroy(&Calls::event_destroy, event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return forward_on(device_of(stream), &Calls::event_record, event, stream);
}

hipError_t hipEventQuery(hipEvent_t event) {
  return forward_with(&Calls::event_query, event);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return forward_with(&Calls::event_synchronize, event);
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return forward_on(device_of(start), &Calls::event_elapsed, milliseconds, start, end);
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return forward_create(thread_device(), &Calls::module_load, module, image);
}

hipError_t hipModuleUnload(hipModule_t module) {
  return forward_destroy(&Calls::module_unload, module);
}

// HIP's caller does not expect the first launch to load the kernel, which may wait for the device.
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  const int device = device_of(module);
  const hipError_t result = forward_on(device, &Calls::module_kernel, function, module, name);
  return result == hipSuccess && driver()->kernel_load != nullptr
             ? forward_on(device, &Calls::kernel_load, *function)
             : result;
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* size, hipModule_t module,
                              const char* name) {
  return forward_on(device_of(module), &Calls::module_variable, address, size, module, name);
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  return forward_on(thread_device(), &Calls::kernel_attribute, value, attribute, function);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                              int threads, size_t shared_memory) {
  return forward_on(thread_device(), &Calls::occupancy, blocks, function, threads, shared_memory);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_memory, hipStream_t stream,
                                 void** parameters, void** extra) {
  return forward_on(device_of(stream), &Calls::launch, function, grid_x, grid_y, grid_z, block_x,
                    block_y, block_z, shared_memory, stream, parameters, extra);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return forward(&Calls::exchange_capture_mode, mode);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return forward_with(&Calls::begin_capture, stream, mode);
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  const hipError_t result = forward_with(&Calls::end_capture, stream, graph);
  if (result == hipSuccess) {
    remember(*graph, device_of(stream));
  }
  return result;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return forward_with(&Calls::is_capturing, stream, status);
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long flags) {
  return forward_create(device_of(graph), &Calls::graph_instantiate, executable, graph, flags);
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return forward_with(&Calls::graph_nodes, graph, nodes, count);
}

hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to,
                            size_t* count) {
  return forward_with(&Calls::graph_edges, graph, from, to, count);
}

hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t* culprit,
                              hipGraphExecUpdateResult* reason) {
  CUgraphExecUpdateResultInfo details{};
  const hipError_t result = forward_with(&Calls::executable_update, executable, graph, &details);
  *culprit = convert<hipGraphNode_t>(details.errorNode);
  *reason = result == hipSuccess ? hipGraphExecUpdateSuccess : hipGraphExecUpdateError;
  return result;
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return forward_on(device_of(stream), &Calls::graph_launch, executable, stream);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return forward_destroy(&Calls::executable_destroy, executable);
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return forward_destroy(&Calls::graph_destroy, graph);
}
