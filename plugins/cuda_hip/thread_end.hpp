#pragma once

namespace plugpu::cuda_hip {

// Has this thread call `function` as it ends, or exits the process. That is before it destroys any
// thread-local that exists now, and the value of any pthread key: a vendor's per-thread streams go
// with one or the other.
void call_at_thread_end(void (*function)(void*), void* user);

}  // namespace plugpu::cuda_hip
