#include "icd_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <plugpu/sdk/shared_library.hpp>
#include <sstream>

namespace plugpu::opencl {
namespace {

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

std::string usual_icd_folder() {
  const std::string folder = environment_text("OPENCL_VENDOR_PATH");
  return folder.empty() ? "/etc/OpenCL/vendors" : folder;
}

Icd examine_library(const std::string& file, const std::string& name) {
  try {
    const auto library = sdk::SharedLibrary::open(std::array{name.c_str()});
    const bool is_icd = library.find<void*>("clGetExtensionFunctionAddress") != nullptr;
    return {file, library.path(), is_icd ? "" : name + " is not an OpenCL driver"};
  } catch (const sdk::Error& error) {
    return {file, name, error.what()};
  }
}

Icd examine_file(const std::filesystem::path& path) {
  std::error_code ignored;
  std::string name;
  if (std::filesystem::is_regular_file(path, ignored)) {
    std::ifstream file(path);
    std::getline(file, name);
  }
  if (name.empty()) {
    return {path, "", "it cannot be read, or names no library"};
  }
  return examine_library(path, name);
}

}  // namespace

std::string icd_folder() {
  const std::string named = environment_text("OCL_ICD_VENDORS");
  return named.empty() ? usual_icd_folder() : named;
}

// To ocl-icd, OCL_ICD_VENDORS may also be one file or one library. Khronos's loader takes a list of
// libraries in OCL_ICD_FILENAMES.
std::vector<Icd> examine_icds() {
  std::vector<Icd> icds;
  const std::filesystem::path place = icd_folder();
  std::error_code error;
  if (std::filesystem::is_directory(place, error)) {
    for (std::filesystem::directory_iterator next(place, error), end; !error && next != end;
         next.increment(error)) {
      if (next->path().extension() == ".icd") {
        icds.push_back(examine_file(next->path()));
      }
    }
    std::ranges::sort(icds, {}, &Icd::file);
  } else if (place.extension() == ".icd") {
    const std::filesystem::path in_folder = usual_icd_folder() / place;
    icds.push_back(examine_file(std::filesystem::exists(in_folder, error) ? in_folder : place));
  } else if (place.native().find(".so") != std::string::npos) {
    icds.push_back(examine_library("OCL_ICD_VENDORS", place));
  }
  std::istringstream listed(environment_text("OCL_ICD_FILENAMES"));
  for (std::string name; std::getline(listed, name, ':');) {
    if (!name.empty()) {
      icds.push_back(examine_library("OCL_ICD_FILENAMES", name));
    }
  }
  return icds;
}

}  // namespace plugpu::opencl
