#pragma once

#include <hip/hip_runtime_api.h>

#include "cuda_hip/symbol_list.hpp"
#include "hip/paging.hpp"

namespace plugpu::hip {

// What libamdhip64 exports. A type is spelled out where the headers of ROCm 5, 6 and 7 disagree,
// overload the name for C++, or lack it.
struct RuntimeCalls : cuda_hip::SymbolList {
  using SymbolList::SymbolList;

  decltype(&hipInit) init = required("hipInit");
  decltype(&hipRuntimeGetVersion) runtime_version = required("hipRuntimeGetVersion");
  decltype(&hipDriverGetVersion) driver_version = required("hipDriverGetVersion");
  decltype(&hipGetErrorName) error_name = required("hipGetErrorName");
  decltype(&hipGetErrorString) error_text = required("hipGetErrorString");
  decltype(&hipGetLastError) take_last_error = required("hipGetLastError");

  decltype(&hipGetDeviceCount) device_count = required("hipGetDeviceCount");
  decltype(&hipDeviceGetName) device_name = required("hipDeviceGetName");
  decltype(&hipDeviceGetUuid) device_uuid = optional("hipDeviceGetUuid");
  decltype(&hipDeviceGetPCIBusId) device_pci_address = required("hipDeviceGetPCIBusId");
  decltype(&hipDeviceTotalMem) device_total_memory = required("hipDeviceTotalMem");
  decltype(&hipDeviceGetAttribute) device_attribute = required("hipDeviceGetAttribute");
  decltype(&hipDeviceCanAccessPeer) can_access_peer = required("hipDeviceCanAccessPeer");
  // One of these two is required. Each has its own layout.
  hipError_t (*properties_of_rocm5)(void*, int) = optional("hipGetDeviceProperties");
  hipError_t (*properties_of_rocm6)(void*, int) = optional("hipGetDevicePropertiesR0600");

  decltype(&hipGetDevice) get_device = required("hipGetDevice");
  decltype(&hipSetDevice) set_device = required("hipSetDevice");
  decltype(&hipDeviceSynchronize) synchronize = required("hipDeviceSynchronize");
  decltype(&hipDeviceEnablePeerAccess) enable_peer = required("hipDeviceEnablePeerAccess");
  decltype(&hipDeviceGetStreamPriorityRange) priority_range =
      required("hipDeviceGetStreamPriorityRange");

  decltype(&hipMemGetInfo) memory_info = required("hipMemGetInfo");
  hipError_t (*allocate)(void**, size_t) = required("hipMalloc");
  decltype(&hipFree) deallocate = required("hipFree");
  decltype(&hipHostRegister) pin = required("hipHostRegister");
  decltype(&hipHostUnregister) unpin = required("hipHostUnregister");
  hipError_t (*mapped_address)(void**, void*, unsigned) = required("hipHostGetDevicePointer");
  decltype(&hipMemcpyAsync) copy = required("hipMemcpyAsync");
  decltype(&hipMemcpyPeerAsync) copy_peer = required("hipMemcpyPeerAsync");
  decltype(&hipMemcpy2DAsync) copy_rows = required("hipMemcpy2DAsync");
  decltype(&hipMemsetD8Async) set_bytes = required("hipMemsetD8Async");

  decltype(&hipMemAddressReserve) range_reserve = optional("hipMemAddressReserve");
  decltype(&hipMemAddressFree) range_free = optional("hipMemAddressFree");
  hipError_t (*pages_granularity)(size_t*, const void*,
                                  int) = optional("hipMemGetAllocationGranularity");
  hipError_t (*pages_create)(Paging::Handle*, size_t, const void*,
                             unsigned long long) = optional("hipMemCreate");
  decltype(&hipMemRelease) pages_release = optional("hipMemRelease");
  decltype(&hipMemMap) pages_map = optional("hipMemMap");
  hipError_t (*pages_unmap)(void*, size_t) = optional("hipMemUnmap");
  decltype(&hipMemSetAccess) pages_set_access = optional("hipMemSetAccess");
  decltype(&hipMemExportToShareableHandle) pages_export = optional("hipMemExportToShareableHandle");
  decltype(&hipMemImportFromShareableHandle) pages_import =
      optional("hipMemImportFromShareableHandle");

  decltype(&hipStreamCreateWithPriority) stream_create = required("hipStreamCreateWithPriority");
  decltype(&hipStreamDestroy) stream_destroy = required("hipStreamDestroy");
  decltype(&hipStreamQuery) stream_query = required("hipStreamQuery");
  decltype(&hipStreamSynchronize) stream_synchronize = required("hipStreamSynchronize");
  decltype(&hipStreamWaitEvent) stream_wait = required("hipStreamWaitEvent");
  decltype(&hipStreamAddCallback) stream_add_callback = required("hipStreamAddCallback");
  decltype(&hipStreamGetPriority) stream_priority = required("hipStreamGetPriority");
  int (*stream_device)(hipStream_t) = optional("hipGetStreamDeviceId");
  decltype(&hipStreamWaitValue64) wait_value = optional("hipStreamWaitValue64");
  decltype(&hipStreamWriteValue64) write_value = optional("hipStreamWriteValue64");

  decltype(&hipEventCreateWithFlags) event_create = required("hipEventCreateWithFlags");
  decltype(&hipEventDestroy) event_destroy = required("hipEventDestroy");
  decltype(&hipEventRecord) event_record = required("hipEventRecord");
  decltype(&hipEventQuery) event_query = required("hipEventQuery");
  decltype(&hipEventSynchronize) event_synchronize = required("hipEventSynchronize");
  decltype(&hipEventElapsedTime) event_elapsed = required("hipEventElapsedTime");

  decltype(&hipModuleLoadData) module_load = required("hipModuleLoadData");
  decltype(&hipModuleUnload) module_unload = required("hipModuleUnload");
  decltype(&hipModuleGetFunction) module_kernel = required("hipModuleGetFunction");
  decltype(&hipModuleGetGlobal) module_variable = required("hipModuleGetGlobal");
  decltype(&hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) occupancy =
      required("hipModuleOccupancyMaxActiveBlocksPerMultiprocessor");
  decltype(&hipFuncGetAttribute) kernel_attribute = optional("hipFuncGetAttribute");
  decltype(&hipModuleLaunchKernel) launch = required("hipModuleLaunchKernel");

  decltype(&hipThreadExchangeStreamCaptureMode) exchange_capture_mode =
      required("hipThreadExchangeStreamCaptureMode");
  decltype(&hipStreamBeginCapture) begin_capture = required("hipStreamBeginCapture");
  decltype(&hipStreamEndCapture) end_capture = required("hipStreamEndCapture");
  decltype(&hipStreamIsCapturing) is_capturing = required("hipStreamIsCapturing");
  decltype(&hipGraphInstantiateWithFlags) graph_instantiate =
      required("hipGraphInstantiateWithFlags");
  decltype(&hipGraphExecUpdate) executable_update = optional("hipGraphExecUpdate");
  decltype(&hipGraphGetNodes) graph_nodes = optional("hipGraphGetNodes");
  decltype(&hipGraphGetEdges) graph_edges = optional("hipGraphGetEdges");
  decltype(&hipGraphLaunch) graph_launch = required("hipGraphLaunch");
  decltype(&hipGraphExecDestroy) executable_destroy = required("hipGraphExecDestroy");
  decltype(&hipGraphDestroy) graph_destroy = required("hipGraphDestroy");
  decltype(&hipStreamGetCaptureInfo_v2) capture_info = optional("hipStreamGetCaptureInfo_v2");
  hipError_t (*user_object_create)(void**, void*, void (*)(void*), unsigned,
                                   unsigned) = optional("hipUserObjectCreate");
  hipError_t (*user_object_release)(void*, unsigned) = optional("hipUserObjectRelease");
  hipError_t (*graph_retain)(hipGraph_t, void*, unsigned,
                             unsigned) = optional("hipGraphRetainUserObject");
};

}  // namespace plugpu::hip
