#pragma once

#include <plugpu/abi/ext/diagnosis.h>

namespace plugpu::opencl {

// The loader, each registered driver, CLBlast, and the variables that hide devices.
void examine_installation(void (*report)(void* user, const plugpu_finding* finding), void* user);

}  // namespace plugpu::opencl
