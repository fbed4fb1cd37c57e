#pragma once

#include <stdexcept>

inline void expect(bool condition, const char* what) {
  if (!condition) {
    throw std::runtime_error(what);
  }
}
