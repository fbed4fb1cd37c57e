#pragma once

// What CUDA tells about a device and a kernel.

#include <cuda.h>

#include "simulator/arguments.hpp"

namespace standin::cuda {

void device_get(Out<int> device, int ordinal);
void device_uuid(CUuuid* uuid, int device);
void device_attribute(Out<int> value, CUdevice_attribute attribute, int device);
void kernel_attribute(Out<int> value, CUfunction_attribute attribute, void* function);
void kernel_set_attribute(void* function, CUfunction_attribute attribute, int value);

}  // namespace standin::cuda
