#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/kernel_source.hpp"

// Note [Gathering]
// The compilers disagree on where an #include leads, NVRTC rejects a byte-order mark, and neither
// it nor hiprtc says which files it read. So the core follows the #include lines itself, makes a
// supplied header of each file that it finds, and points the lines at those. Every compiler then
// gets the same clean text, which is also the key in the cache and the source in a bundle.
//
// Where the lines cannot be followed without a preprocessor, or lead to a folder of CPATH, all
// files on disk are left to the compiler: one that it reached by both ways would get past its
// `#pragma once`.
namespace plugpu::core {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct Gathered {
  KernelSource source;
  std::vector<std::string> files;  // Those on disk that the source may include.
  // Why the compiler may read files that `source` lacks. Empty if it is self-contained.
  std::string why_incomplete;
};

Gathered gather(const KernelSource& given);

// As -include does.
bool includes_a_file(std::string_view option);

}  // namespace plugpu::core
