#pragma once

#include <plugpu/abi/types.h>

#include <cstdint>
#include <span>

namespace plugpu::core {

// <plugpu/kernel.cuh> and all that it includes. They are compiled in, so that a program needs no
// headers on disk.
std::span<const plugpu_source_header> prelude_headers() noexcept;

// Of all their texts.
std::uint64_t prelude_checksum();

}  // namespace plugpu::core
