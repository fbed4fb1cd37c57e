#pragma once

#include <cstdio>
#include <cstdlib>

namespace plugpu::test {

// libFuzzer keeps the input that makes this abort.
inline void expect(bool holds, const char* property) {
  if (!holds) {
    std::fprintf(stderr, "does not hold: %s\n", property);
    std::abort();
  }
}

}  // namespace plugpu::test
