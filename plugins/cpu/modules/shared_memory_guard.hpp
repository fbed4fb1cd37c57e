#pragma once

#include <cstdint>
#include <span>

#include "modules/loaded_module.hpp"

namespace plugpu::cpu {

// ASan does not know the bounds of thread-locals, which is what `__shared__` arrays are. While this
// lives, it reports the calling worker's accesses outside them. Without ASan it does nothing.
class SharedMemoryGuard {
 public:
  SharedMemoryGuard(const LoadedModule& module, std::uint32_t dynamic_bytes) noexcept;
  ~SharedMemoryGuard();
  SharedMemoryGuard(const SharedMemoryGuard&) = delete;
  SharedMemoryGuard& operator=(const SharedMemoryGuard&) = delete;

 private:
  std::span<char> guarded_;
};

}  // namespace plugpu::cpu
