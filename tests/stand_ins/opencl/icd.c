/* An OpenCL driver that is of no use, in the way that STANDIN_OPENCL_ICD names: "crash",
 * "no_platform", or otherwise a platform with no device. */

#include <CL/cl_icd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct _cl_platform_id { /* NOLINT(*-reserved-identifier, cert-dcl*, *-naming): OpenCL's name */
  const cl_icd_dispatch* dispatch;
};

static int has_habit(const char* habit) {
  const char* chosen = getenv("STANDIN_OPENCL_ICD"); /* NOLINT(concurrency-mt-unsafe) */
  return chosen != NULL && strcmp(chosen, habit) == 0;
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info key, size_t room, void* value,
                            size_t* size) {
  const char* text = key == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Hollow";
  const size_t length = strlen(text) + 1;
  (void)platform;
  if (size != NULL) {
    *size = length;
  }
  if (value != NULL) {
    memcpy(value, text, length < room ? length : room);
  }
  return CL_SUCCESS;
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id* devices, cl_uint* count) {
  (void)platform, (void)type, (void)room, (void)devices;
  if (count != NULL) {
    *count = 0;
  }
  return CL_DEVICE_NOT_FOUND;
}

static const cl_icd_dispatch dispatch = {.clGetPlatformInfo = platform_info,
                                         .clGetDeviceIDs = list_devices};
static struct _cl_platform_id hollow = {&dispatch};

static cl_int list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (has_habit("crash")) {
    (void)signal(SIGSEGV, SIG_DFL); /* Not a sanitizer's. */
    (void)raise(SIGSEGV);
  }
  if (count != NULL) {
    *count = has_habit("no_platform") ? 0 : 1;
  }
  if (platforms != NULL && room > 0) {
    *platforms = &hollow;
  }
  return has_habit("no_platform") ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) {
    return (void*)list_platforms;
  }
  return strcmp(name, "clGetPlatformInfo") == 0 ? (void*)platform_info : NULL;
}
