// libcuda.so.1. Nearly all of its entries are reached through cuGetProcAddress.

#include <cuda.h>
#include <cudaTypedefs.h>

#include "cuda/attributes.hpp"
#include "cuda/contexts.hpp"
#include "simulator/capture.hpp"
#include "simulator/devices.hpp"
#include "simulator/entry.hpp"
#include "simulator/error_names.hpp"
#include "simulator/graphs.hpp"
#include "simulator/memory.hpp"
#include "simulator/modules.hpp"
#include "simulator/streams.hpp"
#include "simulator/virtual_memory.hpp"

namespace standin::cuda {
namespace {

void copy_described_rows(const CUDA_MEMCPY2D* rows, void* stream) {
  const auto end = [](CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch) {
    require(type != CU_MEMORYTYPE_ARRAY, Code::not_supported);
    return type == CU_MEMORYTYPE_HOST
               ? Pitched{Place::host, host, pitch}
               : Pitched{type == CU_MEMORYTYPE_DEVICE ? Place::device : Place::any, device, pitch};
  };
  require((rows->srcXInBytes | rows->srcY | rows->dstXInBytes | rows->dstY) == 0,
          Code::not_supported);
  copy_rows(end(rows->dstMemoryType, rows->dstHost, rows->dstDevice, rows->dstPitch),
            end(rows->srcMemoryType, rows->srcHost, rows->srcDevice, rows->srcPitch),
            rows->WidthInBytes, rows->Height, stream);
}

struct DriverPolicy : PlainPolicy {
  static void before() { require(machine().started, Code::not_initialized); }
};

void init(unsigned flags) {
  require(flags == 0, Code::invalid_value, "unknown flags");
  start_driver();
}

void get_version(Out<int> version) {
  version.set(driver_version());
}

template <const char* ErrorName::*Part>
CUresult describe_error(CUresult code, const char** text) {
  *text = error_name(code).*Part;
  return CUDA_SUCCESS;
}

// One version of an entry. A null address marks a change of signature that is not simulated.
struct Procedure {
  std::string_view name;
  int since;
  void* address;
};

template <class Function>
Procedure procedure(std::string_view name, int since, Function* function) {
  return {name, since, reinterpret_cast<void*>(function)};
}

// Types that some toolkits lack.
using ContextCreate = CUresult (*)(CUcontext*, unsigned, CUdevice);
using GraphNodes = CUresult (*)(CUgraph, CUgraphNode*, size_t*);
using GraphEdges = CUresult (*)(CUgraph, CUgraphNode*, CUgraphNode*, size_t*);
using FunctionLoad = CUresult (*)(CUfunction);
using FunctionParameter = CUresult (*)(CUfunction, size_t, size_t*, size_t*);

constexpr auto init_entry = &Entry<PlainPolicy, "cuInit", PFN_cuInit_v2000, init>::call;

#define TYPED(name, since, Type, ...) \
  procedure(#name, since, &Entry<DriverPolicy, #name, Type, __VA_ARGS__>::call)
#define SINCE(name, since, ...) \
  procedure(#name, since, &Entry<DriverPolicy, #name, PFN_##name##_v##since, __VA_ARGS__>::call)

const Procedure procedures[] = {
    procedure("cuInit", 2000, init_entry),
    procedure("cuGetErrorName", 6000, describe_error<&ErrorName::cuda>),
    procedure("cuGetErrorString", 6000, describe_error<&ErrorName::text>),

    SINCE(cuDeviceGetCount, 2000, device_count),
    SINCE(cuDeviceGet, 2000, device_get),
    SINCE(cuDeviceGetName, 2000, device_name),
    SINCE(cuDeviceGetUuid, 9020, device_uuid),
    SINCE(cuDeviceGetUuid, 11040, device_uuid),
    SINCE(cuDeviceGetPCIBusId, 4010, device_pci_address),
    SINCE(cuDeviceTotalMem, 3020, device_total_memory),
    SINCE(cuDeviceGetAttribute, 2000, device_attribute),
    SINCE(cuDeviceCanAccessPeer, 4000, can_access_peer),

    SINCE(cuDevicePrimaryCtxRetain, 7000, primary_retain),
    SINCE(cuDevicePrimaryCtxGetState, 7000, primary_state),
    TYPED(cuCtxCreate, 3020, ContextCreate, context_create),
    {"cuCtxCreate", 11040, nullptr},
    SINCE(cuCtxPushCurrent, 4000, context_push),
    SINCE(cuCtxPopCurrent, 4000, context_pop),
    SINCE(cuCtxGetCurrent, 4000, context_get),
    SINCE(cuCtxSetCurrent, 4000, context_set),
    SINCE(cuCtxGetDevice, 2000, context_device),
    {"cuCtxGetDevice", 13000, nullptr},
    SINCE(cuCtxSynchronize, 2000, context_synchronize),
    {"cuCtxSynchronize", 13000, nullptr},
    SINCE(cuCtxEnablePeerAccess, 4000, context_enable_peer),

    SINCE(cuMemGetInfo, 3020, memory_info),
    SINCE(cuMemAlloc, 3020, memory_allocate),
    SINCE(cuMemFree, 3020, memory_free),
    SINCE(cuMemHostRegister, 6050, host_register),
    SINCE(cuMemHostUnregister, 4000, host_unregister),
    SINCE(cuMemHostGetDevicePointer, 3020, host_device_pointer),
    SINCE(cuMemcpyAsync, 4000, copy_async<Place::any, Place::any>),
    SINCE(cuMemcpyHtoDAsync, 3020, copy_async<Place::device, Place::host>),
    SINCE(cuMemcpyDtoHAsync, 3020, copy_async<Place::host, Place::device>),
    SINCE(cuMemcpyDtoDAsync, 3020, copy_async<Place::device, Place::device>),
    SINCE(cuMemcpyPeerAsync, 4000, copy_between_contexts),
    SINCE(cuMemcpy2DAsync, 3020, copy_described_rows),
    SINCE(cuMemsetD8Async, 3020, set_bytes),

    SINCE(cuMemAddressReserve, 10020, range_reserve),
    SINCE(cuMemAddressFree, 10020, range_free),
    SINCE(cuMemGetAllocationGranularity, 10020, pages_granularity),
    SINCE(cuMemCreate, 10020, pages_create),
    SINCE(cuMemRelease, 10020, pages_release),
    SINCE(cuMemMap, 10020, pages_map),
    SINCE(cuMemUnmap, 10020, pages_unmap),
    SINCE(cuMemSetAccess, 10020, pages_set_access),
    SINCE(cuMemExportToShareableHandle, 10020, pages_export),
    SINCE(cuMemImportFromShareableHandle, 10020, pages_import),

    SINCE(cuStreamCreateWithPriority, 5050, stream_create),
    SINCE(cuStreamDestroy, 4000, stream_destroy),
    SINCE(cuStreamQuery, 2000, stream_query),
    SINCE(cuStreamSynchronize, 2000, stream_synchronize),
    SINCE(cuStreamWaitEvent, 3020, stream_wait_event),
    SINCE(cuStreamAddCallback, 5000, add_vendor_callback),
    SINCE(cuStreamGetPriority, 5050, stream_get_priority),
    SINCE(cuStreamGetCtx, 9020, stream_context),
    {"cuStreamGetCtx", 12050, nullptr},
    SINCE(cuStreamWaitValue64, 11070, wait_value),
    SINCE(cuStreamWriteValue64, 11070, write_value),

    SINCE(cuEventCreate, 2000, event_create),
    SINCE(cuEventDestroy, 4000, event_destroy),
    SINCE(cuEventRecord, 2000, event_record),
    SINCE(cuEventQuery, 2000, event_query),
    SINCE(cuEventSynchronize, 2000, event_synchronize),
    SINCE(cuEventElapsedTime, 2000, event_elapsed),

    SINCE(cuModuleLoadData, 2000, module_load),
    SINCE(cuModuleUnload, 2000, module_unload),
    SINCE(cuModuleGetFunction, 2000, module_function),
    SINCE(cuModuleGetGlobal, 3020, module_variable),
    SINCE(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, function_occupancy),
    SINCE(cuFuncGetAttribute, 2020, kernel_attribute),
    SINCE(cuFuncSetAttribute, 9000, kernel_set_attribute),
    TYPED(cuFuncLoad, 12040, FunctionLoad, function_load),
    TYPED(cuFuncGetParamInfo, 12040, FunctionParameter, function_parameter),
    SINCE(cuLaunchKernel, 4000, launch_kernel),

    SINCE(cuThreadExchangeStreamCaptureMode, 10010, exchange_capture_mode),
    SINCE(cuStreamBeginCapture, 10010, begin_capture),
    SINCE(cuStreamEndCapture, 10000, end_capture),
    SINCE(cuStreamIsCapturing, 10000, capture_status),
    SINCE(cuStreamGetCaptureInfo, 11030, capture_info),
    {"cuStreamGetCaptureInfo", 12030, nullptr},
    SINCE(cuGraphInstantiateWithFlags, 11040, graph_instantiate),
    SINCE(cuGraphExecUpdate, 12000, executable_update),
    TYPED(cuGraphGetNodes, 10000, GraphNodes, graph_nodes),
    TYPED(cuGraphGetEdges, 10000, GraphEdges, graph_edges),
    SINCE(cuGraphLaunch, 10000, graph_launch),
    SINCE(cuGraphExecDestroy, 10000, executable_destroy),
    SINCE(cuGraphDestroy, 10000, graph_destroy),
    SINCE(cuUserObjectCreate, 11030, user_object_create),
    SINCE(cuUserObjectRelease, 11030, user_object_release),
    SINCE(cuGraphRetainUserObject, 11030, graph_retain_user_object),
};

#undef SINCE
#undef TYPED

// An entry that is absent is no error: the address is null.
void find_procedure(const char* name, Out<void*> address, int version, cuuint64_t flags,
                    Out<int> status) {
  require(version <= driver_version(), Code::invalid_value);
  require(flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, Code::not_supported);
  void* found = nullptr;
  for (const Procedure& candidate : procedures) {
    if (candidate.name == name && candidate.since <= version && !is_missing(name)) {
      found = candidate.address;
    }
  }
  address.set(found);
  status.set_if_wanted(found != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                                        : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

// NVIDIA's own libraries ask for private tables, and NVRTC does not check that the entry exists.
CUresult refuse_private_table(const void** table, const CUuuid* /*name*/) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

// Drivers before 12.0 have only the first form of cuGetProcAddress.
constexpr int version_with_second_form = 12000;

}  // namespace

STANDIN_OFFER(cuInit, init_entry);
STANDIN_OFFER(cuGetExportTable, &refuse_private_table);
STANDIN_OFFER(
    cuDriverGetVersion,
    &Entry<PlainPolicy, "cuDriverGetVersion", PFN_cuDriverGetVersion_v2020, get_version>::call);
STANDIN_OFFER(cuGetProcAddress_v2, driver_version() < version_with_second_form
                                       ? nullptr
                                       : &Entry<PlainPolicy, "cuGetProcAddress",
                                                PFN_cuGetProcAddress_v12000, find_procedure>::call);

}  // namespace standin::cuda
