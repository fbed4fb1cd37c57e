// PoCL compiles a kernel's last stage at its first launch, on a thread of its own, and crashes if
// exit destroys LLVM's statics meanwhile. So exit first waits for the queued work of PoCL's
// devices: for some seconds at most, and not for long behind a host function that blocks.
#pragma once

namespace plugpu::opencl {

// Called once, when the devices are known.
void delay_exit_for_pocl();

}  // namespace plugpu::opencl
