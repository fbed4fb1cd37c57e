#pragma once

#include <cstdint>
#include <vector>

namespace plugpu::core {

enum class Protection {
  writable,
  shared_file,  // Writable too: a file that is mapped with MAP_SHARED.
  read_only,
  private_file,  // Read-only too: a file that is mapped with MAP_PRIVATE.
};

constexpr bool is_writable(Protection protection) noexcept {
  return protection == Protection::writable || protection == Protection::shared_file;
}

// Ends at `end`, and starts where the one before it ends.
struct ProtectionRun {
  std::uintptr_t end;
  Protection protection;
};

// Cuts a range wherever its protection changes. Empty unless all of it is mapped and readable.
// Where the system does not tell, all of it counts as writable.
std::vector<ProtectionRun> protection_of(std::uintptr_t start, std::uintptr_t end);

}  // namespace plugpu::core
