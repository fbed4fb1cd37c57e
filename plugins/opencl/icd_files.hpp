// The drivers that are registered with the loader, which skips a broken one without a word.
#pragma once

#include <string>
#include <vector>

namespace plugpu::opencl {

struct Icd {
  std::string file;     // That registers it, or the variable that names it.
  std::string library;  // Its path if it loads, or else its name as given.
  std::string fault;    // Empty if it loads and is an ICD.
};

// Where the loader looks for .icd files.
std::string icd_folder();

// Opens each, as the loader has done.
std::vector<Icd> examine_icds();

}  // namespace plugpu::opencl
