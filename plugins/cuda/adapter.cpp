#include "cuda/adapter.hpp"

#include <cstring>

#include "cuda/nvml.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cuda {
namespace {

void check(CUresult result) {
  cuda_hip::check<Cuda>(result);
}

std::string uuid_of(std::int32_t device) {
  CUuuid uuid{};
  check(Cuda::calls.device_uuid(&uuid, Cuda::handle(device)));
  // For a MIG instance, the older call gives the UUID of the whole GPU.
  CUuuid whole = uuid;
  if (Cuda::calls.whole_device_uuid != nullptr) {
    check(Cuda::calls.whole_device_uuid(&whole, Cuda::handle(device)));
  }
  const bool is_slice = std::memcmp(whole.bytes, uuid.bytes, sizeof uuid.bytes) != 0;
  return (is_slice ? "MIG-" : "GPU-") + cuda_hip::uuid_text(uuid.bytes);
}

std::string capability_of(std::int32_t device) {
  return std::to_string(cuda_hip::attribute<Cuda>(device, Cuda::attributes.major)) +
         std::to_string(cuda_hip::attribute<Cuda>(device, Cuda::attributes.minor));
}

}  // namespace

std::string Cuda::words_for(CUresult result) {
  // By then the driver no longer describes its errors.
  if (result == CUDA_ERROR_DEINITIALIZED) {
    return cuda_hip::vendor_words("the driver has shut down, as the process is exiting",
                                  "CUDA_ERROR_DEINITIALIZED", result);
  }
  const char* text = nullptr;
  const char* code_name = nullptr;
  if (calls.error_text != nullptr) {
    calls.error_text(result, &text);
    calls.error_name(result, &code_name);
  }
  return cuda_hip::vendor_words(text, code_name, result);
}

void Cuda::describe(std::int32_t device, plugpu_device_info& info) {
  sdk::write_text(info.uuid, uuid_of(device));
  sdk::write_text(info.architecture, capability_of(device));
  // Asking for the true range would create a context. No GPU has a wider one than this, and the
  // driver clamps a priority that is out of range.
  constexpr std::int32_t highest_priority = 5;
  if (cuda_hip::attribute<Cuda>(device, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED) != 0) {
    info.highest_priority = highest_priority;
  }
}

bool Cuda::update_graph(CUgraphExec executable, CUgraph /*earlier*/, CUgraph later,
                        unsigned /*updates*/) {
  CUgraphExecUpdateResultInfo details{};
  return calls.executable_update != nullptr &&
         cuda_hip::succeeded<Cuda>(calls.executable_update(executable, later, &details));
}

bool Cuda::is_active(std::int32_t device) {
  if (devices_[device].primary.load(std::memory_order_relaxed) != nullptr) {
    return true;
  }
  unsigned context_flags = 0;
  int active = 0;
  check(calls.primary_state(handle(device), &context_flags, &active));
  return active != 0;
}

std::optional<std::uint64_t> Cuda::free_memory_without_context(std::int32_t device) {
  return nvml::free_memory(uuid_of(device));
}

// Threads that race here get the same context, and it is never released, so an extra
// reference does no harm.
CUcontext Cuda::retain_primary(std::int32_t device) {
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_gpu);
  const cuda_hip::BesideCaptures<Cuda> beside_captures;
  CUcontext context = nullptr;
  check(calls.primary_retain(&context, handle(device)));
  devices_[device].primary.store(context, std::memory_order_release);
  return context;
}

std::int32_t Cuda::device_of_current(cuda_hip::Context context) {
  if (context == 0) {
    return 0;
  }
  CUdevice current = 0;
  check(calls.context_device(&current));
  for (std::int32_t device = 0; device < device_count_; ++device) {
    if (handle(device) == current) {
      return device;
    }
  }
  throw sdk::Error(PLUGPU_VENDOR_ERROR,
                   "the current context belongs to none of the driver's devices");
}

bool Cuda::owns_stream(std::int32_t device, CUstream stream) {
  CUcontext context = nullptr;
  check(calls.stream_context(stream, &context));
  return context == primary(device);
}

CUresult Cuda::copy(CUstream stream, const plugpu_copy_arguments& copy) {
  if (copy.source_device == PLUGPU_HOST_INDEX) {
    return calls.upload(address(copy.destination), copy.source, copy.size, stream);
  }
  if (copy.destination_device == PLUGPU_HOST_INDEX) {
    return calls.download(copy.destination, address(copy.source), copy.size, stream);
  }
  if (copy.source_device == copy.destination_device) {
    return calls.copy_within(address(copy.destination), address(copy.source), copy.size, stream);
  }
  return calls.copy_peer(address(copy.destination), primary(copy.destination_device),
                         address(copy.source), primary(copy.source_device), copy.size, stream);
}

CUresult Cuda::copy_rows(CUstream stream, const plugpu_strided_copy_arguments& copy) {
  // The driver reads one address of each side, and finds by it which device that is on.
  const auto type_of = [](std::int32_t device) {
    return device == PLUGPU_HOST_INDEX ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED;
  };
  CUDA_MEMCPY2D rows{};
  rows.srcMemoryType = type_of(copy.source_device);
  rows.srcHost = copy.source;
  rows.srcDevice = address(copy.source);
  rows.srcPitch = copy.source_stride;
  rows.dstMemoryType = type_of(copy.destination_device);
  rows.dstHost = copy.destination;
  rows.dstDevice = address(copy.destination);
  rows.dstPitch = copy.destination_stride;
  rows.WidthInBytes = copy.row_size;
  rows.Height = copy.rows;
  return calls.copy_rows(&rows, stream);
}

std::string Cuda::compiler_target(std::int32_t device) {
  return "sm_" + capability_of(device);
}

std::vector<std::string> Cuda::list_kernels(CUmodule module) {
  if (calls.module_kernels == nullptr) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "drivers before CUDA 12.4 do not list kernels");
  }
  unsigned count = 0;
  check(calls.module_kernel_count(&count, module));
  std::vector<CUfunction> kernels(count);
  check(count == 0 ? CUDA_SUCCESS : calls.module_kernels(kernels.data(), count, module));
  std::vector<std::string> names;
  for (CUfunction kernel : kernels) {
    const char* symbol = nullptr;
    check(calls.kernel_name(&symbol, kernel));
    names.emplace_back(symbol);
  }
  return names;
}

const char* Cuda::built_in(cuda_hip::kernels::Set set) {
  alignas(std::max_align_t) static constexpr unsigned char basic[] = {
#include "basic_kernels_fatbin.inc"
  };
  alignas(std::max_align_t) static constexpr unsigned char typed[] = {
#include "typed_kernels_fatbin.inc"
  };
  return reinterpret_cast<const char*>(set == cuda_hip::kernels::Set::basic ? +basic : +typed);
}

void Cuda::make_ready(std::int32_t device, CUfunction kernel) {
  if (calls.kernel_load != nullptr) {
    check(calls.kernel_load(kernel));
  }
  // A kernel gets more than 48 KiB of shared memory only if it opts in.
  int declared = 0;
  check(calls.kernel_attribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
  check(calls.kernel_set_attribute(
      kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      cuda_hip::attribute<Cuda>(device, attributes.shared_memory) - declared));
}

std::uint64_t Cuda::parameter_size(CUfunction kernel, std::uint32_t index) {
  if (calls.kernel_parameter == nullptr) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "drivers before CUDA 12.4 do not describe parameters");
  }
  std::size_t offset = 0;
  std::size_t size = 0;
  const CUresult result = calls.kernel_parameter(kernel, index, &offset, &size);
  return cuda_hip::succeeded_unless<Cuda>(CUDA_ERROR_INVALID_VALUE, result) ? size : 0;
}

}  // namespace plugpu::cuda
