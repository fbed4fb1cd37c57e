#pragma once

// For the runs of `scripts/release --arch aarch64 --test`.

#include <cstdlib>
#include <string>

#include "support/test.hpp"

namespace plugpu::test {

inline bool under_emulator() {
  return std::getenv("TEST_EMULATED") != nullptr;
}

inline constexpr const char* aborts_after_a_fork =
    "may abort when the child of a fork starts a thread";

// `flaw` says what qemu-user does differently from Linux.
inline void skip_under_emulator(const std::string& flaw) {
  if (under_emulator()) {
    skip("qemu " + flaw);
  }
}

}  // namespace plugpu::test
