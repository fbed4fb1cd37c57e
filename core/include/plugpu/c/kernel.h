/* A host's own kernels. The CPU answers PLUGPU_UNSUPPORTED: use a host function there. */
#ifndef PLUGPU_C_KERNEL_H
#define PLUGPU_C_KERNEL_H

#include <plugpu/c/handles.h>

PLUGPU_BEGIN_C

/* Loads a vendor binary (cubin, fatbin, PTX, HIP code object). The bytes are copied. */
PLUGPU_API plugpu_status plugpu_module_load(plugpu_device device, const void* image, size_t size,
                                            plugpu_module* module);

/* Compiles CUDA-style source for the device, with NVRTC or hiprtc. Declare kernels extern "C". On
 * PLUGPU_COMPILE_FAILED the error's message holds the compiler's whole log. */
PLUGPU_API plugpu_status plugpu_module_compile(plugpu_device device, const char* source,
                                               const char* const* options, size_t option_count,
                                               plugpu_module* module);

/* Ends the handles of the module and its kernels. Does not block: the code is unloaded by a later
 * synchronize of the device, once no graph needs it. */
PLUGPU_API plugpu_status plugpu_module_destroy(plugpu_module module);

/* The handle is valid as long as the module's. */
PLUGPU_API plugpu_status plugpu_module_kernel(plugpu_module module, const char* name,
                                              plugpu_kernel* kernel);
PLUGPU_API plugpu_status plugpu_kernel_device(plugpu_kernel kernel, plugpu_device* device);

/* A one-dimensional shape for `count` elements, within the device's limits. It has a thread for
 * each element as long as that makes fewer than 2^32 threads, so a kernel for any size must stride
 * by the grid, with 64-bit indices. Count 0 gives an empty grid, whose launch does nothing. */
PLUGPU_API plugpu_status plugpu_device_launch_shape(plugpu_device device, uint64_t count,
                                                    plugpu_launch_shape* shape);

/* Queues the kernel on its device's current stream. Where the driver tells them, the number and
 * sizes of the kernel's parameters are checked. */
PLUGPU_API plugpu_status plugpu_kernel_launch(plugpu_kernel kernel,
                                              const plugpu_launch_shape* shape,
                                              const plugpu_kernel_argument* arguments,
                                              size_t argument_count);

PLUGPU_END_C

#endif
