#pragma once

#include <cstdint>
#include <vector>

namespace plugpu::core {

// Ends at `end`, and starts where the one before it ends.
struct ProtectionRun {
  std::uintptr_t end;
  bool is_writable;
};

// Cuts a range wherever it changes between writable and read-only. Empty unless all of it is mapped
// and readable. Where the system does not tell, all of it counts as writable.
std::vector<ProtectionRun> protection_of(std::uintptr_t start, std::uintptr_t end);

}  // namespace plugpu::core
