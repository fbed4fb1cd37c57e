#pragma once

#include <optional>
#include <plugpu/plugpu.hpp>

#include "conformance/samples.hpp"

// The one kernel that the cases compile: (out, in, Word factor, std::uint64_t count).
// Each thread does one element.
namespace plugpu::conformance {

struct Subject;

constexpr const char* affine_name = "plugpu_check_affine";

// In the device's language. With `threads`, the kernel declares that its blocks have so many.
// Skips the case if the plugin compiles nothing.
Module compile_affine(const Subject& subject, std::optional<unsigned> threads = {});

// What the kernel makes of `words`.
Words affine_of(Words words, Word factor);

}  // namespace plugpu::conformance
