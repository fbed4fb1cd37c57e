#pragma once

#include <atomic>

#include "cuda/driver_calls.hpp"
#include "cuda/library_calls.hpp"
#include "cuda/paging.hpp"
#include "cuda_hip/adapter.hpp"
#include "cuda_hip/devices.hpp"

namespace plugpu::cuda {

// CUDA's driver API, in each device's primary context, which cudart and PyTorch use too.
// cuda_hip::Adapter says what the members mean.
class Cuda {
 public:
  using Result = CUresult;
  using Stream = CUstream;
  using Event = CUevent;
  using Module = CUmodule;
  using Kernel = CUfunction;
  using Graph = CUgraph;
  using Executable = CUgraphExec;
  using UserObject = CUuserObject;
  using Address = CUdeviceptr;
  using CaptureStatus = CUstreamCaptureStatus;
  using Paging = cuda::Paging;

  static constexpr const char* name = "cuda";
  static constexpr const char* languages = "cuda";
  static constexpr const char* binaries = "cubin fatbin ptx";
  static constexpr std::int32_t dlpack_device_type = 2;
  static constexpr bool built_in_is_source = false;
  static constexpr bool default_stream_breaks_captures = true;
  static constexpr const cuda_hip::CompilerSpec& compiler_spec = nvrtc;
  static constexpr std::uint32_t pci_vendor = 0x10de;
  static constexpr bool refuses_second_pin = true;
  static constexpr const cuda_hip::LibrarySpecs& library_specs = libraries;
  static constexpr cuda_hip::Flags<CUstreamCaptureMode> flags{
      .non_blocking_stream = CU_STREAM_NON_BLOCKING,
      .untimed_event = CU_EVENT_DISABLE_TIMING,
      .pin_for_all_devices = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP,
      .pin_read_only = CU_MEMHOSTREGISTER_READ_ONLY,
      .relaxed_capture = CU_STREAM_CAPTURE_MODE_RELAXED,
  };
  static constexpr cuda_hip::Attributes<CUdevice_attribute> attributes{
      .major = CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
      .minor = CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
      .integrated = CU_DEVICE_ATTRIBUTE_INTEGRATED,
      .multiprocessors = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
      .warp_size = CU_DEVICE_ATTRIBUTE_WARP_SIZE,
      .threads_per_block = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      .threads_per_multiprocessor = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
      .block_x = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
      .block_y = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
      .block_z = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
      .grid_x = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
      .grid_y = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
      .grid_z = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
      .shared_memory = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
      .waits_for_values = CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS,
  };
  static constexpr cuda_hip::KernelAttributes<CUfunction_attribute> kernel_attributes{
      .threads_per_block = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      .registers = CU_FUNC_ATTRIBUTE_NUM_REGS,
      .local_memory = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
      .shared_memory = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
  };

  static inline constinit DriverCalls calls;

  static void start();
  static std::int32_t device_count() { return device_count_; }
  static plugpu_backend_info versions();
  static void examine(cuda_hip::Findings& findings);

  static std::string words_for(CUresult result);
  static void forget(CUresult /*result*/) {}
  static bool has_faulted() noexcept { return false; }

  static CUdevice handle(std::int32_t device) { return devices_[device].handle; }
  static void describe(std::int32_t device, plugpu_device_info& info);
  static bool is_active(std::int32_t device);
  static std::optional<std::uint64_t> free_memory_without_context(std::int32_t device);

  static cuda_hip::Context current_context() {
    CUcontext context = nullptr;
    cuda_hip::check<Cuda>(
        cuda_hip::with_second_try<Cuda>([&] { return calls.get_context(&context); }));
    return reinterpret_cast<cuda_hip::Context>(context);
  }
  static std::int32_t device_of_current(cuda_hip::Context context);
  static cuda_hip::Context context_of(std::int32_t device) {
    return reinterpret_cast<cuda_hip::Context>(primary(device));
  }
  static CUresult make_current(cuda_hip::Context context) {
    return cuda_hip::with_second_try<Cuda>(
        [context] { return calls.set_context(reinterpret_cast<CUcontext>(context)); });
  }
  static void* native_context(std::int32_t device) { return primary(device); }
  static bool owns_stream(std::int32_t device, CUstream stream);
  // Frees are allowed in the relaxed mode.
  static std::uint32_t capture_flags() {
    return PLUGPU_CAPTURE_MULTI_STREAM | PLUGPU_CAPTURE_ALLOWS_FREES;
  }
  static bool update_graph(CUgraphExec executable, CUgraph earlier, CUgraph later,
                           unsigned updates);
  static void check_can_launch(CUstream /*stream*/) {}
  static void destroy_spare_streams(std::int32_t /*device*/) {}

  static CUdeviceptr address(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }
  static CUresult copy(CUstream stream, const plugpu_copy_arguments& copy);
  static CUresult copy_rows(CUstream stream, const plugpu_strided_copy_arguments& copy);
  static bool copies_in_place(std::int32_t device) { return devices_[device].shares_page_tables; }
  static CUresult enable_peer(std::int32_t peer) { return calls.enable_peer(primary(peer), 0); }
  static CUresult wait_at_least(CUstream stream, CUdeviceptr counter, std::uint64_t value) {
    return calls.wait_value(stream, counter, value, CU_STREAM_WAIT_VALUE_GEQ);
  }

  static cuda_hip::LibrarySearch library_search(plugpu_library library);
  static void check_can_create(std::int32_t /*device*/, plugpu_library /*library*/) {}
  static cuda_hip::Compiler open_compiler(const std::string& target);
  static std::string compiler_target(std::int32_t device);
  static bool is_target(std::string_view text);
  static void check_can_compile(const cuda_hip::Compiler& /*compiler*/,
                                const std::string& /*target*/) {}
  static std::int32_t rate_target(std::string_view target, std::string_view device_target);
  static std::vector<std::string> list_kernels(Module module);
  static const char* built_in(cuda_hip::kernels::Set set);
  static void make_ready(std::int32_t device, CUfunction kernel);
  static std::uint64_t parameter_size(CUfunction kernel, std::uint32_t index);

 private:
  struct Device {
    std::atomic<CUcontext> primary{nullptr};  // Retained on first need, and never released.
    CUdevice handle = 0;
    bool shares_page_tables = false;
  };

  static CUcontext primary(std::int32_t device) {
    CUcontext context = devices_[device].primary.load(std::memory_order_acquire);
    return context != nullptr ? context : retain_primary(device);
  }
  [[gnu::cold]] static CUcontext retain_primary(std::int32_t device);

  static inline constinit Device* devices_ = nullptr;
  static inline constinit std::int32_t device_count_ = 0;
};

}  // namespace plugpu::cuda
