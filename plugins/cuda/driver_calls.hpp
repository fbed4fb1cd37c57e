#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include "cuda_hip/symbol_list.hpp"

namespace plugpu::cuda {

// Signatures change from one version to the next, so calls are asked for as this one had them.
inline constexpr int pinned_api_version = 12000;

// What libcuda.so.1 exports by name: enough to tell a stub or an old driver, and to find the rest.
struct EntryCalls : cuda_hip::SymbolList {
  using SymbolList::SymbolList;

  PFN_cuDriverGetVersion_v2020 driver_version = required("cuDriverGetVersion");
  PFN_cuGetProcAddress_v12000 find = required("cuGetProcAddress_v2");
};

// What cuGetProcAddress gives, for the legacy default stream.
struct DriverCalls : cuda_hip::SymbolList {
  using SymbolList::SymbolList;

  PFN_cuInit_v2000 init = required("cuInit");
  PFN_cuGetErrorName_v6000 error_name = required("cuGetErrorName");
  PFN_cuGetErrorString_v6000 error_text = required("cuGetErrorString");

  PFN_cuDeviceGetCount_v2000 device_count = required("cuDeviceGetCount");
  PFN_cuDeviceGet_v2000 device_get = required("cuDeviceGet");
  PFN_cuDeviceGetName_v2000 device_name = required("cuDeviceGetName");
  PFN_cuDeviceGetUuid_v11040 device_uuid = required("cuDeviceGetUuid");
  PFN_cuDeviceGetUuid_v9020 whole_device_uuid = optional("cuDeviceGetUuid", 9020);
  PFN_cuDeviceGetPCIBusId_v4010 device_pci_address = required("cuDeviceGetPCIBusId");
  PFN_cuDeviceTotalMem_v3020 device_total_memory = required("cuDeviceTotalMem");
  PFN_cuDeviceGetAttribute_v2000 device_attribute = required("cuDeviceGetAttribute");
  PFN_cuDeviceCanAccessPeer_v4000 can_access_peer = required("cuDeviceCanAccessPeer");

  PFN_cuDevicePrimaryCtxRetain_v7000 primary_retain = required("cuDevicePrimaryCtxRetain");
  PFN_cuDevicePrimaryCtxGetState_v7000 primary_state = required("cuDevicePrimaryCtxGetState");
  PFN_cuCtxGetCurrent_v4000 get_context = required("cuCtxGetCurrent");
  PFN_cuCtxSetCurrent_v4000 set_context = required("cuCtxSetCurrent");
  PFN_cuCtxGetDevice_v2000 context_device = required("cuCtxGetDevice");
  PFN_cuCtxSynchronize_v2000 synchronize = required("cuCtxSynchronize");
  PFN_cuCtxEnablePeerAccess_v4000 enable_peer = required("cuCtxEnablePeerAccess");

  PFN_cuMemGetInfo_v3020 memory_info = required("cuMemGetInfo");
  PFN_cuMemAlloc_v3020 allocate = required("cuMemAlloc");
  PFN_cuMemFree_v3020 deallocate = required("cuMemFree");
  PFN_cuMemHostRegister_v6050 pin = required("cuMemHostRegister");
  PFN_cuMemHostUnregister_v4000 unpin = required("cuMemHostUnregister");
  PFN_cuMemHostGetDevicePointer_v3020 mapped_address = required("cuMemHostGetDevicePointer");
  PFN_cuMemcpyHtoDAsync_v3020 upload = required("cuMemcpyHtoDAsync");
  PFN_cuMemcpyDtoHAsync_v3020 download = required("cuMemcpyDtoHAsync");
  PFN_cuMemcpyDtoDAsync_v3020 copy_within = required("cuMemcpyDtoDAsync");
  PFN_cuMemcpyPeerAsync_v4000 copy_peer = required("cuMemcpyPeerAsync");
  PFN_cuMemcpy2DAsync_v3020 copy_rows = required("cuMemcpy2DAsync");
  PFN_cuMemsetD8Async_v3020 set_bytes = required("cuMemsetD8Async");

  PFN_cuMemAddressReserve_v10020 range_reserve = optional("cuMemAddressReserve");
  PFN_cuMemAddressFree_v10020 range_free = optional("cuMemAddressFree");
  PFN_cuMemGetAllocationGranularity_v10020 pages_granularity =
      optional("cuMemGetAllocationGranularity");
  PFN_cuMemCreate_v10020 pages_create = optional("cuMemCreate");
  PFN_cuMemRelease_v10020 pages_release = optional("cuMemRelease");
  PFN_cuMemMap_v10020 pages_map = optional("cuMemMap");
  PFN_cuMemUnmap_v10020 pages_unmap = optional("cuMemUnmap");
  PFN_cuMemSetAccess_v10020 pages_set_access = optional("cuMemSetAccess");
  PFN_cuMemExportToShareableHandle_v10020 pages_export = optional("cuMemExportToShareableHandle");
  PFN_cuMemImportFromShareableHandle_v10020 pages_import =
      optional("cuMemImportFromShareableHandle");

  PFN_cuStreamCreateWithPriority_v5050 stream_create = required("cuStreamCreateWithPriority");
  PFN_cuStreamDestroy_v4000 stream_destroy = required("cuStreamDestroy");
  PFN_cuStreamQuery_v2000 stream_query = required("cuStreamQuery");
  PFN_cuStreamSynchronize_v2000 stream_synchronize = required("cuStreamSynchronize");
  PFN_cuStreamWaitEvent_v3020 stream_wait = required("cuStreamWaitEvent");
  PFN_cuStreamAddCallback_v5000 stream_add_callback = required("cuStreamAddCallback");
  PFN_cuStreamGetPriority_v5050 stream_priority = required("cuStreamGetPriority");
  PFN_cuStreamGetCtx_v9020 stream_context = required("cuStreamGetCtx");
  PFN_cuStreamWaitValue64_v11070 wait_value = optional("cuStreamWaitValue64");
  PFN_cuStreamWriteValue64_v11070 write_value = optional("cuStreamWriteValue64");

  PFN_cuEventCreate_v2000 event_create = required("cuEventCreate");
  PFN_cuEventDestroy_v4000 event_destroy = required("cuEventDestroy");
  PFN_cuEventRecord_v2000 event_record = required("cuEventRecord");
  PFN_cuEventQuery_v2000 event_query = required("cuEventQuery");
  PFN_cuEventSynchronize_v2000 event_synchronize = required("cuEventSynchronize");
  PFN_cuEventElapsedTime_v2000 event_elapsed = required("cuEventElapsedTime");

  PFN_cuModuleLoadData_v2000 module_load = required("cuModuleLoadData");
  PFN_cuModuleUnload_v2000 module_unload = required("cuModuleUnload");
  PFN_cuModuleGetFunction_v2000 module_kernel = required("cuModuleGetFunction");
  PFN_cuModuleGetGlobal_v3020 module_variable = required("cuModuleGetGlobal");
  PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050 occupancy =
      required("cuOccupancyMaxActiveBlocksPerMultiprocessor");
  PFN_cuFuncGetAttribute_v2020 kernel_attribute = required("cuFuncGetAttribute");
  PFN_cuFuncSetAttribute_v9000 kernel_set_attribute = required("cuFuncSetAttribute");
  PFN_cuLaunchKernel_v4000 launch = required("cuLaunchKernel");
  // Toolkits before 12.4 have no types for these.
  CUresult (*module_kernel_count)(unsigned*, CUmodule) = optional("cuModuleGetFunctionCount",
                                                                  12040);
  CUresult (*module_kernels)(CUfunction*, unsigned,
                             CUmodule) = optional("cuModuleEnumerateFunctions", 12040);
  CUresult (*kernel_name)(const char**, CUfunction) = optional("cuFuncGetName", 12030);
  CUresult (*kernel_load)(CUfunction) = optional("cuFuncLoad", 12040);
  CUresult (*kernel_parameter)(CUfunction, size_t, size_t*,
                               size_t*) = optional("cuFuncGetParamInfo", 12040);

  PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange_capture_mode =
      required("cuThreadExchangeStreamCaptureMode");
  PFN_cuStreamBeginCapture_v10010 begin_capture = required("cuStreamBeginCapture");
  PFN_cuStreamEndCapture_v10000 end_capture = required("cuStreamEndCapture");
  PFN_cuStreamIsCapturing_v10000 is_capturing = required("cuStreamIsCapturing");
  PFN_cuGraphInstantiateWithFlags_v11040 graph_instantiate =
      required("cuGraphInstantiateWithFlags");
  PFN_cuGraphExecUpdate_v12000 executable_update = optional("cuGraphExecUpdate");
  PFN_cuGraphLaunch_v10000 graph_launch = required("cuGraphLaunch");
  PFN_cuGraphExecDestroy_v10000 executable_destroy = required("cuGraphExecDestroy");
  PFN_cuGraphDestroy_v10000 graph_destroy = required("cuGraphDestroy");
  PFN_cuStreamGetCaptureInfo_v11030 capture_info = optional("cuStreamGetCaptureInfo");
  PFN_cuUserObjectCreate_v11030 user_object_create = optional("cuUserObjectCreate");
  PFN_cuUserObjectRelease_v11030 user_object_release = optional("cuUserObjectRelease");
  PFN_cuGraphRetainUserObject_v11030 graph_retain = optional("cuGraphRetainUserObject");
};

}  // namespace plugpu::cuda
