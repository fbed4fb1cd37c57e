#include "cuda/attributes.hpp"

#include <charconv>

#include "simulator/devices.hpp"
#include "simulator/machine.hpp"
#include "simulator/settings.hpp"

namespace standin::cuda {
namespace {

constexpr int warp_size = 32;

constexpr int minors_per_major = 10;

// 75 for sm_75. The last of the setting's list stands for the remaining devices too.
int architecture_of(int device) {
  std::string_view list = text_setting("ARCHITECTURES");
  for (; device > 0 && list.find(',') != std::string_view::npos; --device) {
    list.remove_prefix(list.find(',') + 1);
  }
  int architecture = 90;
  std::from_chars(list.data(), list.data() + list.size(), architecture);
  return architecture;
}

int attribute_value(CUdevice_attribute attribute, int device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return architecture_of(device) / minors_per_major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return architecture_of(device) % minors_per_major;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return multiprocessor_count;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return warp_size;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return max_threads_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return max_block_depth;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return max_threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
      return max_grid_width;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return max_grid_height;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return max_shared_memory;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
      return static_cast<int>(number_setting("INTEGRATED", 0));
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
      return static_cast<int>(number_setting("VIRTUAL_MEMORY", 1));
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
      return 1;
    default:
      return 0;
  }
}

}  // namespace

void device_get(Out<int> device, int ordinal) {
  device.set(device_at(ordinal).primary->device);
}

void device_uuid(CUuuid* uuid, int device) {
  device_serial(device).copy(uuid->bytes, sizeof uuid->bytes);
}

void device_attribute(Out<int> value, CUdevice_attribute attribute, int device) {
  device_at(device);
  value.set(attribute_value(attribute, device));
}

void kernel_attribute(Out<int> value, CUfunction_attribute attribute, void* function) {
  require(machine().functions.has(function), Code::invalid_handle, "there is no such kernel");
  value.set(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
                ? machine().functions.at(function)->most_threads
                : 0);
}

void kernel_set_attribute(void* function, CUfunction_attribute attribute, int value) {
  require(machine().functions.has(function), Code::invalid_handle, "there is no such kernel");
  require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, Code::not_supported);
  require(value <= max_shared_memory, Code::invalid_value);
}

}  // namespace standin::cuda
