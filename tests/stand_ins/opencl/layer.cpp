// An OpenCL layer that gives a real driver's devices the traits in STANDIN_OPENCL_TRAITS:
//
//   gpu         it is a GPU with memory of its own, without SVM, on a platform with no name. As on
//               NVIDIA's, a marker has no time, and a fill fails past 2^31 patterns
//   untimed     no command has a time
//   modest      it has no doubles and no subnormal floats, as many integrated GPUs
//   inexact     its compiler rounds twice in an fma
//   slow_build  it lingers in each compilation, which then fails
//   slow_read   it lingers in each read of a buffer
//   fault       from the moment that the variable holds this, every command has failed

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include "../linger.hpp"

namespace {

cl_icd_dispatch driver;
cl_icd_dispatch layer;

bool has_trait(const char* trait) {
  const char* traits = std::getenv("STANDIN_OPENCL_TRAITS");  // NOLINT(concurrency-mt-unsafe)
  return traits != nullptr && std::strstr(traits, trait) != nullptr;
}

template <typename Value>
void answer(void* place, Value value) {
  std::memcpy(place, &value, sizeof value);
}

cl_int device_info(cl_device_id device, cl_device_info key, size_t room, void* value,
                   size_t* size) {
  const cl_int result = driver.clGetDeviceInfo(device, key, room, value, size);
  if (result != CL_SUCCESS || value == nullptr) {
    return result;
  }
  if (has_trait("gpu") && key == CL_DEVICE_TYPE) {
    answer<cl_device_type>(value, CL_DEVICE_TYPE_GPU);
  } else if (has_trait("gpu") && key == CL_DEVICE_HOST_UNIFIED_MEMORY) {
    answer<cl_bool>(value, CL_FALSE);
  } else if (has_trait("gpu") && key == CL_DEVICE_SVM_CAPABILITIES) {
    answer<cl_device_svm_capabilities>(value, 0);
  } else if (has_trait("modest") && key == CL_DEVICE_EXTENSIONS) {
    answer(value, '\0');
  } else if (has_trait("modest") && key == CL_DEVICE_SINGLE_FP_CONFIG) {
    answer<cl_device_fp_config>(value, CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN);
  }
  return result;
}

cl_int platform_info(cl_platform_id platform, cl_platform_info key, size_t room, void* value,
                     size_t* size) {
  const cl_int result = driver.clGetPlatformInfo(platform, key, room, value, size);
  if (has_trait("gpu") && key == CL_PLATFORM_NAME && value != nullptr) {
    answer(value, '\0');
  }
  return result;
}

// The plugin gives one text, which ends in NUL.
cl_program create_program(cl_context context, cl_uint count, const char** texts,
                          const size_t* lengths, cl_int* result) {
  if (has_trait("slow_build")) {
    plugpu::test::linger_in_library();
    return driver.clCreateProgramWithSource(context, 0, nullptr, nullptr, result);
  }
  if (!has_trait("inexact")) {
    return driver.clCreateProgramWithSource(context, count, texts, lengths, result);
  }
  const std::string changed =
      std::string("#undef fma\n#define fma(a, b, c) ((a) * (b) + (c))\n") + *texts;
  const char* text = changed.c_str();
  return driver.clCreateProgramWithSource(context, 1, &text, nullptr, result);
}

cl_int event_info(cl_event event, cl_event_info key, size_t room, void* value, size_t* size) {
  const cl_int result = driver.clGetEventInfo(event, key, room, value, size);
  if (has_trait("fault") && key == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    answer<cl_int>(value, CL_OUT_OF_RESOURCES);
  }
  return result;
}

cl_int profiling_info(cl_event event, cl_profiling_info key, size_t room, void* value,
                      size_t* size) {
  const cl_int result = driver.clGetEventProfilingInfo(event, key, room, value, size);
  cl_command_type type = 0;
  driver.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  if (value != nullptr &&
      (has_trait("untimed") || (has_trait("gpu") && type == CL_COMMAND_MARKER))) {
    answer<cl_ulong>(value, 0);
  }
  return result;
}

cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event* after,
                   cl_event* made) {
  if (has_trait("gpu") && (offset + size) / pattern_size > INT32_MAX) {
    return CL_OUT_OF_RESOURCES;
  }
  return driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count,
                                    after, made);
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                   size_t size, void* place, cl_uint count, const cl_event* after, cl_event* made) {
  if (has_trait("slow_read")) {
    plugpu::test::linger_in_library();
  }
  return driver.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, place, count, after, made);
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const cl_int result = driver.clWaitForEvents(count, events);
  return has_trait("fault") ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : result;
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info param_name, size_t /*param_value_size*/, void* param_value,
                      size_t* /*param_value_size_ret*/) {
  if (param_name != CL_LAYER_API_VERSION || param_value == nullptr) {
    return CL_INVALID_VALUE;
  }
  answer<cl_layer_api_version>(param_value, CL_LAYER_API_VERSION_100);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  std::memcpy(&driver, target_dispatch, std::min(sizeof driver, num_entries * sizeof(void*)));
  layer = driver;
  layer.clGetPlatformInfo = platform_info;
  layer.clGetDeviceInfo = device_info;
  layer.clCreateProgramWithSource = create_program;
  layer.clGetEventInfo = event_info;
  layer.clGetEventProfilingInfo = profiling_info;
  layer.clEnqueueFillBuffer = fill_buffer;
  layer.clEnqueueReadBuffer = read_buffer;
  layer.clWaitForEvents = wait_for_events;
  *num_entries_ret = sizeof layer / sizeof(void*);
  *layer_dispatch_ret = &layer;
  return CL_SUCCESS;
}
