#pragma once

#include "cuda_hip/adapter.hpp"
#include "cuda_hip/devices.hpp"
#include "hip/library_calls.hpp"
#include "hip/quirks.hpp"
#include "hip/runtime_calls.hpp"

namespace plugpu::hip {

// HIP's runtime API, as ROCm 5, 6 and 7 offer it. It has no contexts: a thread's state is a device
// index, and a device costs nothing until it is given work. cuda_hip::Adapter says what the members
// mean.
class Hip {
 public:
  using Result = hipError_t;
  using Stream = hipStream_t;
  using Event = hipEvent_t;
  using Module = hipModule_t;
  using Kernel = hipFunction_t;
  using Graph = hipGraph_t;
  using Executable = hipGraphExec_t;
  using UserObject = void*;
  using Address = void*;
  using CaptureStatus = hipStreamCaptureStatus;
  using Paging = hip::Paging;

  static constexpr const char* name = "hip";
  static constexpr const char* languages = "cuda";
  static constexpr const char* binaries = "hsaco";
  static constexpr std::int32_t dlpack_device_type = 10;
  static constexpr bool built_in_is_source = true;
  static constexpr bool default_stream_breaks_captures = false;
  static constexpr const cuda_hip::CompilerSpec& compiler_spec = hiprtc;
  static constexpr std::uint32_t pci_vendor = 0x1002;
  static constexpr bool refuses_second_pin = false;
  static constexpr const cuda_hip::LibrarySpecs& library_specs = libraries;
  static constexpr cuda_hip::Flags<hipStreamCaptureMode> flags{
      .non_blocking_stream = hipStreamNonBlocking,
      .untimed_event = hipEventDisableTiming,
      .pin_for_all_devices = hipHostRegisterPortable | hipHostRegisterMapped,
      .pin_read_only = 0,  // There is none: CUDA's value asks for coarse-grained memory here.
      .relaxed_capture = hipStreamCaptureModeRelaxed,
  };
  static constexpr cuda_hip::Attributes<hipDeviceAttribute_t> attributes{
      .major = hipDeviceAttributeComputeCapabilityMajor,
      .minor = hipDeviceAttributeComputeCapabilityMinor,
      .integrated = hipDeviceAttributeIntegrated,
      .multiprocessors = hipDeviceAttributeMultiprocessorCount,
      .warp_size = hipDeviceAttributeWarpSize,
      .threads_per_block = hipDeviceAttributeMaxThreadsPerBlock,
      .threads_per_multiprocessor = hipDeviceAttributeMaxThreadsPerMultiProcessor,
      .block_x = hipDeviceAttributeMaxBlockDimX,
      .block_y = hipDeviceAttributeMaxBlockDimY,
      .block_z = hipDeviceAttributeMaxBlockDimZ,
      .grid_x = hipDeviceAttributeMaxGridDimX,
      .grid_y = hipDeviceAttributeMaxGridDimY,
      .grid_z = hipDeviceAttributeMaxGridDimZ,
      .shared_memory = hipDeviceAttributeMaxSharedMemoryPerBlock,
      .waits_for_values = hipDeviceAttributeCanUseStreamWaitValue,
  };
  static constexpr cuda_hip::KernelAttributes<hipFunction_attribute> kernel_attributes{
      .threads_per_block = HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      .registers = HIP_FUNC_ATTRIBUTE_NUM_REGS,
      .local_memory = HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
      .shared_memory = HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
  };

  // The runtime's own calls, and the same with our corrections: see corrections.hpp.
  static inline constinit RuntimeCalls runtime;
  static inline constinit RuntimeCalls calls;
  static inline constinit Quirks quirks;

  static void start();
  static std::int32_t device_count() { return device_count_; }
  static plugpu_backend_info versions();
  static void examine(cuda_hip::Findings& findings);

  static std::string words_for(hipError_t result);
  static void forget(hipError_t result);
  static bool has_faulted() noexcept;

  static int handle(std::int32_t device) { return device; }
  static void describe(std::int32_t device, plugpu_device_info& info);
  static bool is_active(std::int32_t /*device*/) { return true; }
  static std::optional<std::uint64_t> free_memory_without_context(std::int32_t /*device*/) {
    return std::nullopt;
  }

  static cuda_hip::Context current_context() {
    int device = 0;
    cuda_hip::check<Hip>(cuda_hip::with_second_try<Hip>([&] { return calls.get_device(&device); }));
    return context_of(device);
  }
  static std::int32_t device_of_current(cuda_hip::Context context) {
    return static_cast<std::int32_t>(context);
  }
  static cuda_hip::Context context_of(std::int32_t device) {
    return static_cast<cuda_hip::Context>(device);
  }
  static hipError_t make_current(cuda_hip::Context context) {
    return cuda_hip::with_second_try<Hip>(
        [context] { return calls.set_device(device_of_current(context)); });
  }
  static void* native_context(std::int32_t device);
  static bool owns_stream(std::int32_t device, hipStream_t stream);
  static bool is_captured(hipStream_t stream);
  // No frees, since hipFree waits for every stream. Two forks that wait for each other make
  // hipStreamEndCapture recurse for ever.
  static std::uint32_t capture_flags() {
    const std::uint32_t waits = PLUGPU_CAPTURE_MULTI_STREAM | PLUGPU_CAPTURE_FORWARD_WAITS_ONLY;
    return quirks.captures_span_devices ? waits | PLUGPU_CAPTURE_SPANS_DEVICES : waits;
  }
  static bool update_graph(hipGraphExec_t executable, hipGraph_t earlier, hipGraph_t later,
                           unsigned updates);
  static void check_can_launch(hipStream_t stream);
  static void destroy_spare_streams(std::int32_t device);

  static void* address(void* memory) { return memory; }
  static hipError_t copy(hipStream_t stream, const plugpu_copy_arguments& copy);
  static hipError_t copy_rows(hipStream_t stream, const plugpu_strided_copy_arguments& copy);
  static bool copies_in_place(std::int32_t device);
  static hipError_t enable_peer(std::int32_t peer) { return calls.enable_peer(peer, 0); }
  static hipError_t wait_at_least(hipStream_t stream, void* counter, std::uint64_t value) {
    return calls.wait_value(stream, counter, value, hipStreamWaitValueGte, UINT64_MAX);
  }

  static cuda_hip::LibrarySearch library_search(plugpu_library library);
  static void check_can_create(std::int32_t device, plugpu_library library);
  static cuda_hip::Compiler open_compiler(const std::string& target);
  static std::string compiler_target(std::int32_t device);
  static bool is_target(std::string_view text);
  static void check_can_compile(const cuda_hip::Compiler& compiler, const std::string& target);
  static std::int32_t rate_target(std::string_view target, std::string_view device_target);
  static std::vector<std::string> list_kernels(Module module);
  static const char* built_in(cuda_hip::kernels::Set set);
  static void make_ready(std::int32_t /*device*/, hipFunction_t /*kernel*/) {}
  static std::uint64_t parameter_size(hipFunction_t kernel, std::uint32_t index);

 private:
  static inline constinit std::int32_t device_count_ = 0;
};

}  // namespace plugpu::hip
