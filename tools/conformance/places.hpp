#pragma once

#include <plugpu/device.hpp>

namespace plugpu::conformance {

// One end of a copy.
struct Place {
  enum class Kind { pageable, pinned, device };

  Kind kind;
  Device device;  // For host memory, the device that the copy is with.
};

inline Place on(Device device) {
  return {Place::Kind::device, device};
}

// Copies parts of many sizes at many alignments, and checks them and the bytes around them.
void expect_exact_copies(Place destination, Place source);

// The same for one part of an odd size that is large enough to be staged in chunks.
void expect_exact_large_copy(Place destination, Place source);

// The same two for rows with gaps, which must be left alone.
void expect_exact_strided_copies(Place destination, Place source);
void expect_exact_large_strided_copies(Place destination, Place source);

}  // namespace plugpu::conformance
