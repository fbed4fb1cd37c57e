#include "diagnosis.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <plugpu/sdk/shared_library.hpp>
#include <string>
#include <utility>

#include "clblast.hpp"
#include "icd_files.hpp"

namespace plugpu::opencl {

void examine_installation(void (*report)(void* user, const plugpu_finding* finding), void* user) {
  const auto tell = [=](std::int32_t kind, const char* name, const char* value,
                        const std::string& detail) {
    const plugpu_finding finding{sizeof finding, kind, name, value, detail.c_str()};
    report(user, &finding);
  };
  try {
    tell(PLUGPU_FINDING_LIBRARY, "ICD loader",
         sdk::SharedLibrary::open(std::array{loader_name}).path(), "");
  } catch (const sdk::Error& error) {
    tell(PLUGPU_FINDING_LIBRARY, "ICD loader", nullptr, error.what());
  }
  for (const Icd& icd : examine_icds()) {
    const bool is_sound = icd.fault.empty();
    tell(PLUGPU_FINDING_LIBRARY, std::filesystem::path(icd.file).filename().c_str(),
         is_sound ? icd.library.c_str() : nullptr, is_sound ? "" : icd.file + ": " + icd.fault);
  }
  try {
    const Clblast& clblast = Clblast::open();
    const plugpu_library_info& info = clblast.info;
    tell(PLUGPU_FINDING_LIBRARY, Clblast::name, clblast.path.c_str(),
         std::to_string(info.major) + '.' + std::to_string(info.minor) + '.' +
             std::to_string(info.patch));
  } catch (const sdk::Error& error) {
    tell(PLUGPU_FINDING_LIBRARY, Clblast::name, nullptr, error.what());
  }
  for (const auto& [name, effect] :
       {std::pair{"OCL_ICD_VENDORS", "the loader uses no driver that is registered elsewhere"},
        {"OPENCL_VENDOR_PATH", "the loader looks for drivers there, not in /etc/OpenCL/vendors"},
        {"OCL_ICD_FILENAMES", "Khronos's loader also uses these drivers"},
        {"POCL_DEVICES", "PoCL shows only these devices"}}) {
    if (const char* value = std::getenv(name)) {  // NOLINT(concurrency-mt-unsafe)
      tell(PLUGPU_FINDING_VARIABLE, name, value, effect);
    }
  }
}

}  // namespace plugpu::opencl
