// libamdhip64. A device counts as having a context once anything has been made or queued on it.

#include <hip/hip_runtime_api.h>

#include <utility>

#include "hip/properties.hpp"
#include "hip/release.hpp"
#include "simulator/capture.hpp"
#include "simulator/devices.hpp"
#include "simulator/engine.hpp"
#include "simulator/entry.hpp"
#include "simulator/error_names.hpp"
#include "simulator/graphs.hpp"
#include "simulator/memory.hpp"
#include "simulator/modules.hpp"
#include "simulator/streams.hpp"
#include "simulator/virtual_memory.hpp"

// Since ROCm 6 the header renames this to its newest form.
#undef hipGetDeviceProperties

namespace standin::hip {
namespace {

constexpr int architecture_major = 9;
constexpr int wavefront_size = 64;

thread_local int thread_device = 0;
thread_local int thread_error = 0;

// Any call starts the runtime, and a failure stays behind until hipGetLastError takes it.
struct RuntimePolicy {
  static void before() {
    start_driver();
    const Code fault = device_at(0).primary->fault;
    require(!rules().fault_spans_devices || fault == Code::ok, fault);
  }
  static int after(Code code) {
    if (code != Code::ok && code != Code::not_ready) {
      thread_error = static_cast<int>(code);
    }
    return static_cast<int>(code);
  }
};

Context& activated(int device) {
  Context& context = *device_at(device).primary;
  context.active = true;
  return context;
}

hipError_t take_last_error() {
  return static_cast<hipError_t>(std::exchange(thread_error, 0));
}

hipError_t peek_last_error() {
  return static_cast<hipError_t>(thread_error);
}

template <const char* ErrorName::*Part>
const char* describe_error(hipError_t code) {
  return error_name(code).*Part;
}

void init(unsigned flags) {
  require(flags == 0, Code::invalid_value, "unknown flags");
}

void get_version(Out<int> version) {
  version.set(driver_version());
}

void get_device(Out<int> device) {
  device.set(thread_device);
}

void set_device(int device) {
  thread_device = device_at(device).primary->device;
}

void device_uuid(hipUUID* uuid, int device) {
  device_serial(device).copy(uuid->bytes, sizeof uuid->bytes);
}

template <const PropertyLayout& Layout>
void device_properties(void* properties, int device) {
  device_at(device);
  write_properties(properties, Layout,
                   has_xnack() ? "gfx90a:sramecc+:xnack+" : "gfx90a:sramecc+:xnack-");
}

int attribute_value(hipDeviceAttribute_t attribute) {
  // hipDeviceAttributeVirtualMemoryManagementSupported, which the oldest headers lack.
  if (attribute == hipDeviceAttributeMemoryPoolsSupported + 1) {
    return static_cast<int>(number_setting("VIRTUAL_MEMORY", is_at_least(6, 1) ? 1 : 0));
  }
  switch (attribute) {
    case hipDeviceAttributeComputeCapabilityMajor:
      return architecture_major;
    case hipDeviceAttributeMultiprocessorCount:
      return multiprocessor_count;
    case hipDeviceAttributeWarpSize:
      return wavefront_size;
    case hipDeviceAttributeMaxThreadsPerBlock:
    case hipDeviceAttributeMaxBlockDimX:
    case hipDeviceAttributeMaxBlockDimY:
      return max_threads_per_block;
    case hipDeviceAttributeMaxBlockDimZ:
      return max_block_depth;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor:
      return max_threads_per_multiprocessor;
    case hipDeviceAttributeMaxGridDimX:
      return max_grid_width;
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ:
      return max_grid_height;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      return max_shared_memory;
    case hipDeviceAttributeIntegrated:
      return static_cast<int>(number_setting("INTEGRATED", 0));
    case hipDeviceAttributeCanUseStreamWaitValue:
      return 1;
    default:
      return 0;
  }
}

void device_attribute(Out<int> value, hipDeviceAttribute_t attribute, int device) {
  device_at(device);
  value.set(attribute_value(attribute));
}

void enable_peer(int peer, unsigned flags) {
  require(flags == 0, Code::invalid_value, "unknown flags");
  enable_peer_access(activated(peer));
}

// Unlike CUDA's, it makes no context.
void passive_memory_info(Out<std::size_t> free, Out<std::size_t> total) {
  free.set_if_wanted(free_memory(thread_device));
  total.set_if_wanted(machine().memory_per_device);
}

// Where one end of a copy is. `crossing` is the kind that has the device there and the host
// opposite.
Place place_in(hipMemcpyKind kind, hipMemcpyKind crossing) {
  if (kind == hipMemcpyDefault) {
    return Place::any;
  }
  return kind == crossing || kind == hipMemcpyDeviceToDevice ? Place::device : Place::host;
}

void copy_of_kind(Address destination, Address source, std::size_t size, hipMemcpyKind kind,
                  void* stream) {
  copy_between(place_in(kind, hipMemcpyHostToDevice), destination,
               place_in(kind, hipMemcpyDeviceToHost), source, size, stream);
}

void copy_rows_of_kind(Address destination, std::size_t destination_pitch, Address source,
                       std::size_t source_pitch, std::size_t width, std::size_t height,
                       hipMemcpyKind kind, void* stream) {
  copy_rows({place_in(kind, hipMemcpyHostToDevice), destination, destination_pitch},
            {place_in(kind, hipMemcpyDeviceToHost), source, source_pitch}, width, height, stream);
}

// ROCm may queue a marker here and wait for it, and so for whatever shares the hardware queue.
void drain_and_destroy_stream(void* stream) {
  const std::shared_ptr<Stream> found = machine().streams.at(stream);
  await(found->hardware_queue ? found->hardware_queue->last : tail(*found));
  stream_destroy(stream);
}

int stream_device(hipStream_t stream) {
  int device = -1;
  dispatch("hipGetStreamDeviceId", [&] { device = stream_at(stream)->context->device; });
  return device;
}

void wait_masked_value(void* stream, Address counter, std::uint64_t value, unsigned flags,
                       std::uint64_t mask) {
  require(mask == UINT64_MAX, Code::not_supported);
  wait_value(stream, counter, value, flags);
}

// HIP loads a kernel when it is looked up.
void loaded_function(Out<void*> function, void* module, const char* name) {
  void* found = nullptr;
  module_function(&found, module, name);
  function_load(found);
  function.set(found);
}

void function_attribute(Out<int> value, hipFunction_attribute attribute, void* function) {
  const int most_threads = machine().functions.at(function)->most_threads;
  value.set(attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? most_threads : 0);
}

void update_executable(void* executable, void* graph, Out<void*> culprit, void* reason) {
  culprit.set(nullptr);
  executable_update(executable, graph, reason);
}

// Types that the headers overload for C++, or that some of them lack.
using Allocate = hipError_t (*)(void**, size_t);
using MappedAddress = hipError_t (*)(void**, void*, unsigned);
using Granularity = hipError_t (*)(size_t*, const void*, int);
using PagesCreate = hipError_t (*)(hipMemGenericAllocationHandle_t*, size_t, const void*,
                                   unsigned long long);
using Unmap = hipError_t (*)(void*, size_t);
using Properties = hipError_t (*)(void*, int);
using UserObjectCreate = hipError_t (*)(void**, void*, void (*)(void*), unsigned, unsigned);
using UserObjectRelease = hipError_t (*)(void*, unsigned);
using GraphRetain = hipError_t (*)(hipGraph_t, void*, unsigned, unsigned);

}  // namespace

#define TYPED(name, Type, function) \
  STANDIN_OFFER(name, &Entry<RuntimePolicy, #name, Type, function>::call)
#define OFFER(name, function) TYPED(name, decltype(&(name)), function)
#define SINCE(major, minor, name, Type, function)                              \
  STANDIN_OFFER(name, is_at_least(major, minor)                                \
                          ? &Entry<RuntimePolicy, #name, Type, function>::call \
                          : nullptr)
#define BEFORE_START(name) \
  STANDIN_OFFER(name, &Entry<PlainPolicy, #name, decltype(&(name)), get_version>::call)

OFFER(hipInit, init);
BEFORE_START(hipRuntimeGetVersion);
BEFORE_START(hipDriverGetVersion);
STANDIN_OFFER(hipGetErrorName, &describe_error<&ErrorName::hip>);
STANDIN_OFFER(hipGetErrorString, &describe_error<&ErrorName::text>);
STANDIN_OFFER(hipGetLastError, &take_last_error);
STANDIN_OFFER(hipPeekAtLastError, &peek_last_error);

OFFER(hipGetDeviceCount, device_count);
OFFER(hipDeviceGetName, device_name);
OFFER(hipDeviceGetUuid, device_uuid);
OFFER(hipDeviceGetPCIBusId, device_pci_address);
OFFER(hipDeviceTotalMem, device_total_memory);
OFFER(hipDeviceGetAttribute, device_attribute);
OFFER(hipDeviceCanAccessPeer, can_access_peer);
TYPED(hipGetDeviceProperties, Properties, device_properties<rocm5_layout>);
SINCE(6, 0, hipGetDevicePropertiesR0600, Properties, device_properties<rocm6_layout>);

OFFER(hipGetDevice, get_device);
OFFER(hipSetDevice, set_device);
OFFER(hipDeviceSynchronize, context_synchronize);
OFFER(hipDeviceEnablePeerAccess, enable_peer);
OFFER(hipDeviceGetStreamPriorityRange, stream_priority_range);

OFFER(hipMemGetInfo, passive_memory_info);
TYPED(hipMalloc, Allocate, memory_allocate);
OFFER(hipFree, memory_free);
OFFER(hipHostRegister, host_register);
OFFER(hipHostUnregister, host_unregister);
TYPED(hipHostGetDevicePointer, MappedAddress, host_device_pointer);
OFFER(hipMemcpyAsync, copy_of_kind);
OFFER(hipMemcpy2DAsync, copy_rows_of_kind);
OFFER(hipMemcpyPeerAsync, copy_peer);
OFFER(hipMemsetD8Async, set_bytes);

OFFER(hipMemAddressReserve, range_reserve);
OFFER(hipMemAddressFree, range_free);
TYPED(hipMemGetAllocationGranularity, Granularity, pages_granularity);
TYPED(hipMemCreate, PagesCreate, pages_create);
OFFER(hipMemRelease, pages_release);
OFFER(hipMemMap, pages_map);
TYPED(hipMemUnmap, Unmap, pages_unmap);
OFFER(hipMemSetAccess, pages_set_access);
OFFER(hipMemExportToShareableHandle, pages_export);
OFFER(hipMemImportFromShareableHandle, pages_import);

OFFER(hipStreamCreateWithPriority, stream_create);
OFFER(hipStreamDestroy, drain_and_destroy_stream);
OFFER(hipStreamQuery, stream_query);
OFFER(hipStreamSynchronize, stream_synchronize);
OFFER(hipStreamWaitEvent, stream_wait_event);
OFFER(hipStreamAddCallback, add_vendor_callback);
OFFER(hipStreamGetPriority, stream_get_priority);
STANDIN_OFFER(hipGetStreamDeviceId, &stream_device);
OFFER(hipStreamWaitValue64, wait_masked_value);
OFFER(hipStreamWriteValue64, write_value);

OFFER(hipEventCreateWithFlags, event_create);
OFFER(hipEventDestroy, event_destroy);
OFFER(hipEventRecord, event_record);
OFFER(hipEventQuery, event_query);
OFFER(hipEventSynchronize, event_synchronize);
OFFER(hipEventElapsedTime, event_elapsed);

OFFER(hipModuleLoadData, module_load);
OFFER(hipModuleUnload, module_unload);
OFFER(hipModuleGetFunction, loaded_function);
OFFER(hipModuleGetGlobal, module_variable);
OFFER(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, function_occupancy);
OFFER(hipFuncGetAttribute, function_attribute);
OFFER(hipModuleLaunchKernel, launch_kernel);

OFFER(hipThreadExchangeStreamCaptureMode, exchange_capture_mode);
OFFER(hipStreamBeginCapture, begin_capture);
OFFER(hipStreamEndCapture, end_capture);
OFFER(hipStreamIsCapturing, capture_status);
OFFER(hipStreamGetCaptureInfo_v2, capture_info);
OFFER(hipGraphInstantiateWithFlags, graph_instantiate);
OFFER(hipGraphExecUpdate, update_executable);
OFFER(hipGraphGetNodes, graph_nodes);
OFFER(hipGraphGetEdges, graph_edges);
OFFER(hipGraphLaunch, graph_launch);
OFFER(hipGraphExecDestroy, executable_destroy);
OFFER(hipGraphDestroy, graph_destroy);
SINCE(5, 3, hipUserObjectCreate, UserObjectCreate, user_object_create);
SINCE(5, 3, hipUserObjectRelease, UserObjectRelease, user_object_release);
SINCE(5, 3, hipGraphRetainUserObject, GraphRetain, graph_retain_user_object);

}  // namespace standin::hip

standin::Context& standin::current_context() {
  return hip::activated(hip::thread_device);
}

standin::Context& standin::library_context() {
  return current_context();
}
