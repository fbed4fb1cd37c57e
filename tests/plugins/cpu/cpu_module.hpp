#pragma once

#include <plugpu/plugpu.hpp>
#include <string>
#include <vector>

#include "support/errors.hpp"
#include "support/test.hpp"

namespace plugpu::test {

inline Device the_cpu() {
  return Device::parse("cpu:0");
}

// Most cases leave the prelude out, which halves the time to compile.
inline Module cpu_module(const std::string& source, const std::vector<std::string>& options = {}) {
  return Module::compile(the_cpu(), source, options);
}

inline Buffer<int> cpu_ints(std::size_t count) {
  return Buffer<int>::from(the_cpu(), std::vector<int>(count, -1));
}

inline LaunchShape one_block(std::uint32_t threads) {
  return {.block = {threads}};
}

}  // namespace plugpu::test
