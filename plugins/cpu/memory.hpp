#pragma once

#include <plugpu/abi/types.h>

#include <cstdint>

namespace plugpu::cpu {

inline constexpr std::uint64_t least_alignment = 256;

plugpu_memory_info host_memory() noexcept;

// Throws PLUGPU_OUT_OF_MEMORY where the kernel would say yes now and kill the process later.
void check_room(std::uint64_t size);
void count_held(std::uint64_t size) noexcept;
void count_released(std::uint64_t size) noexcept;

// These check and count.
void* allocate_memory(std::uint64_t size, std::uint64_t alignment = least_alignment);
void release_memory(void* memory, std::uint64_t size) noexcept;

// A large copy is shared among the core's threads.
void copy_memory(void* destination, const void* source, std::uint64_t size) noexcept;

}  // namespace plugpu::cpu
