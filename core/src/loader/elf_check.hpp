#pragma once

#include <cstddef>
#include <cstdint>

#include "loader/problem.hpp"

namespace plugpu::core {

// Read piece by piece and not mapped, since touching a mapped file that shrinks is fatal.
struct FileBytes {
  std::uint64_t size;
  // Is asked only for ranges within `size`. False if it could not read them all.
  bool (*read)(const void* source, std::uint64_t offset, void* destination, std::size_t size);
  const void* source;
};

// Is this a whole shared library for this machine? dlopen takes the headers on trust, and kills the
// process when they promise bytes that are not there.
MaybeProblem check_elf(const FileBytes& file);

}  // namespace plugpu::core
