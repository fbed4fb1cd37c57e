#pragma once

// The CPU's kernels. Each runs to completion, on the caller and for a large array on the core's
// threads too. Results are the same bits as the SDK's, on any processor and any number of threads.

#include <plugpu/abi/ext/random.h>
#include <plugpu/abi/ext/strided_copy.h>
#include <plugpu/abi/host.h>

#include <cstdint>

namespace plugpu::cpu {

// The kind must be known: see sdk::value_size.
void draw(const plugpu_host& host, const plugpu_draw& request, void* memory) noexcept;

// `pattern_size` is 1, 2, 4, 8 or 16.
void fill(const plugpu_host& host, void* memory, std::uint64_t count, const void* pattern,
          std::uint32_t pattern_size) noexcept;

double sum_squares(const plugpu_host& host, const float* a, const float* b_or_null,
                   std::uint64_t count) noexcept;

// The type must be known: see sdk::real_size.
double sum_squares(const plugpu_host& host, plugpu_type type, const void* a, const void* b_or_null,
                   std::uint64_t count, double scale) noexcept;

void copy_rows(const plugpu_host& host, const plugpu_strided_copy_arguments& copy) noexcept;

// What they run on here: "avx512", "avx2" or "portable".
const char* instruction_set() noexcept;

}  // namespace plugpu::cpu
