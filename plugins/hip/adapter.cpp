#include "hip/adapter.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "cuda_hip/default_stream.hpp"
#include "cuda_hip/per_device.hpp"
#include "hip/corrections.hpp"
#include "hip/rocblas_kernels.hpp"

namespace plugpu::hip {
namespace {

// hipDeviceProp_t changed in ROCm 6, so its one field that has no attribute is read by position.
constexpr std::size_t architecture_offset_in_rocm5 = 396;
constexpr std::size_t architecture_offset_in_rocm6 = 1160;
constexpr std::size_t architecture_field_size = 256;
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == (HIP_VERSION_MAJOR < 6
                                                             ? architecture_offset_in_rocm5
                                                             : architecture_offset_in_rocm6));

std::string uuid_of(std::int32_t device) {
  hipUUID uuid{};
  if (Hip::calls.device_uuid == nullptr) {
    return "";
  }
  cuda_hip::check<Hip>(Hip::calls.device_uuid(&uuid, device));
  // ROCm keeps 16 hexadecimal digits there, and "XX" for a GPU that has no serial number.
  const std::string text(uuid.bytes, strnlen(uuid.bytes, sizeof uuid.bytes));
  if (text.starts_with("XX") || std::all_of(std::begin(uuid.bytes), std::end(uuid.bytes),
                                            [](char byte) { return byte == 0; })) {
    return "";
  }
  const bool is_digits =
      text.size() == sizeof uuid.bytes &&
      std::all_of(text.begin(), text.end(), [](unsigned char c) { return std::isxdigit(c) != 0; });
  return "GPU-" + (is_digits ? text : cuda_hip::uuid_text(uuid.bytes));
}

std::string architecture_of(std::int32_t device) {
  const std::string target = Hip::compiler_target(device);
  return target.substr(0, target.find(':'));
}

hipMemcpyKind kind_of_copy(std::int32_t destination_device, std::int32_t source_device) {
  if (source_device == PLUGPU_HOST_INDEX) {
    return hipMemcpyHostToDevice;
  }
  return destination_device == PLUGPU_HOST_INDEX ? hipMemcpyDeviceToHost : hipMemcpyDeviceToDevice;
}

}  // namespace

std::string Hip::words_for(hipError_t result) {
  return cuda_hip::vendor_words(calls.error_text(result), calls.error_name(result), result);
}

void Hip::forget(hipError_t result) {
  // Where "not ready" is not recorded, the last error would be the host's own.
  if (result != hipErrorNotReady || quirks.records_not_ready) {
    static_cast<void>(calls.take_last_error());
  }
}

bool Hip::has_faulted() noexcept {
  int device = 0;
  if (!quirks.fault_fails_every_call || cuda_hip::succeeded<Hip>(calls.get_device(&device))) {
    return false;
  }
  fail_pending_host_functions();
  return true;
}

// With the features that the code must match: "gfx90a:sramecc+:xnack-".
std::string Hip::compiler_target(std::int32_t device) {
  constexpr std::size_t room_for_any_layout = 4096;
  alignas(std::max_align_t) std::array<char, room_for_any_layout> properties{};
  const bool is_new = calls.properties_of_rocm6 != nullptr;
  const auto read = is_new ? calls.properties_of_rocm6 : calls.properties_of_rocm5;
  cuda_hip::check<Hip>(read(properties.data(), device));
  const char* field =
      &properties[is_new ? architecture_offset_in_rocm6 : architecture_offset_in_rocm5];
  return {field, strnlen(field, architecture_field_size)};
}

void Hip::describe(std::int32_t device, plugpu_device_info& info) {
  sdk::write_text(info.uuid, uuid_of(device));
  sdk::write_text(info.architecture, architecture_of(device));
  int least = 0;
  int greatest = 0;
  cuda_hip::check<Hip>(calls.priority_range(&least, &greatest));
  info.lowest_priority = -least;
  info.highest_priority = -greatest;
}

void* Hip::native_context(std::int32_t /*device*/) {
  throw sdk::Error(PLUGPU_UNSUPPORTED, "HIP has no contexts: a device's index is all it takes");
}

bool Hip::owns_stream(std::int32_t device, hipStream_t stream) {
  if (calls.stream_device == nullptr) {
    return true;
  }
  const int owner = calls.stream_device(stream);
  if (owner < 0) {
    int priority = 0;
    cuda_hip::check<Hip>(calls.stream_priority(stream, &priority));  // A lost device says so.
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "the HIP runtime does not know the stream");
  }
  return owner == device;
}

hipError_t Hip::copy(hipStream_t stream, const plugpu_copy_arguments& copy) {
  const hipMemcpyKind kind = kind_of_copy(copy.destination_device, copy.source_device);
  if (kind == hipMemcpyDeviceToDevice && copy.source_device != copy.destination_device) {
    return calls.copy_peer(copy.destination, copy.destination_device, copy.source,
                           copy.source_device, copy.size, stream);
  }
  return calls.copy(copy.destination, copy.source, copy.size, kind, stream);
}

hipError_t Hip::copy_rows(hipStream_t stream, const plugpu_strided_copy_arguments& copy) {
  return calls.copy_rows(copy.destination, copy.destination_stride, copy.source, copy.source_stride,
                         copy.row_size, copy.rows,
                         kind_of_copy(copy.destination_device, copy.source_device), stream);
}

bool Hip::copies_in_place(std::int32_t device) {
  static constinit cuda_hip::PerDevice<Hip, sdk::Once<bool>> has_xnack;
  return quirks.copies_in_place_with_xnack && has_xnack[device].get([device] {
    return compiler_target(device).find("xnack+") != std::string::npos;
  });
}

void Hip::check_can_create(std::int32_t device, plugpu_library library) {
  if (library != PLUGPU_LIBRARY_BLAS) {
    return;
  }
  // The core keeps away the captures that it knows of: see Quirks::captures_span_devices.
  cuda_hip::refuse_beside_blocking_capture<Hip>();
  const std::string architecture = architecture_of(device);
  const std::string folder = rocblas_kernel_folder();
  if (lacks_rocblas_kernels(folder, architecture)) {
    throw sdk::Error(PLUGPU_UNSUPPORTED,
                     "rocBLAS has no kernels for " + architecture + " in " + folder +
                         ", and would end the process. Install a build for this GPU");
  }
}

std::vector<std::string> Hip::list_kernels(hipModule_t /*module*/) {
  throw sdk::Error(PLUGPU_UNSUPPORTED, "HIP does not list a module's kernels");
}

const char* Hip::built_in(cuda_hip::kernels::Set set) {
  static constexpr unsigned char basic[] = {
#include "basic_kernels_source.inc"
      0};
  static constexpr unsigned char typed[] = {
#include "typed_kernels_source.inc"
      0};
  return reinterpret_cast<const char*>(set == cuda_hip::kernels::Set::basic ? +basic : +typed);
}

std::uint64_t Hip::parameter_size(hipFunction_t /*kernel*/, std::uint32_t /*index*/) {
  throw sdk::Error(PLUGPU_UNSUPPORTED, "HIP does not describe a kernel's parameters");
}

}  // namespace plugpu::hip
