#pragma once

// What CUDA tells about a device, a kernel and a pointer.

#include <cuda.h>

#include "simulator/arguments.hpp"

namespace standin::cuda {

void device_get(Out<int> device, int ordinal);
void device_uuid(CUuuid* uuid, int device);
void device_attribute(Out<int> value, CUdevice_attribute attribute, int device);
void kernel_attribute(Out<int> value, CUfunction_attribute attribute, void* function);
void kernel_set_attribute(void* function, CUfunction_attribute attribute, int value);
void pointer_attributes(unsigned count, const CUpointer_attribute* attributes, void** values,
                        Address pointer);

}  // namespace standin::cuda
