// Choosing the copies of NVRTC and the math libraries that suit the driver and the GPUs.

#include <algorithm>
#include <array>
#include <climits>

#include "cuda/adapter.hpp"
#include "cuda/library_folders.hpp"
#include "cuda/targets.hpp"
#include "cuda/version.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cuda {
namespace {

// An architecture is a number here: 75 for sm_75.
constexpr int unknown_architecture = INT_MAX;

int architecture_in(std::string_view target) {
  const auto parsed = Target::parse(target);
  return parsed ? parsed->architecture : unknown_architecture;
}

bool toolkit_supports(int toolkit, int architecture) {
  constexpr int first_without_volta = 13;
  constexpr int turing = 75;
  return toolkit < first_without_volta || architecture >= turing;
}

// A toolkit that is newer than the driver would load and then fail. One that has dropped
// `architecture` comes last: another GPU may still be able to use it.
cuda_hip::LibrarySearch search_for(int architecture) {
  const plugpu_backend_info info = Cuda::versions();
  cuda_hip::LibrarySearch search;
  for (int major = std::max(info.driver_major, info.runtime_major);
       major >= major_of(pinned_api_version); --major) {
    (toolkit_supports(major, architecture) ? search.versions : search.last_versions)
        .push_back(major);
  }
  search.folders = library_folders(search.versions.front());
  return search;
}

std::string blas_objection(const sdk::SharedLibrary& blas, int newest_architecture) {
  const auto property =
      blas.find<int (*)(int, int*)>(libraries[PLUGPU_LIBRARY_BLAS].version_by_property);
  constexpr int major_version = 0;
  int major = 0;
  if (property == nullptr || property(major_version, &major) != 0 ||
      toolkit_supports(major, newest_architecture)) {
    return "";
  }
  return "does not support sm_" + std::to_string(newest_architecture) +
         ", which needs cuBLAS from CUDA 12";
}

struct NvrtcFacts : cuda_hip::SymbolList {
  using SymbolList::SymbolList;

  int (*version)(int*, int*) = optional(nvrtc.version);
  int (*architecture_count)(int*) = optional("nvrtcGetNumSupportedArchs");
  int (*architectures)(int*) = optional("nvrtcGetSupportedArchs");
};

// Empty if `library` compiles for an architecture from `oldest` to `wanted`, or does not say.
std::string nvrtc_objection(const sdk::SharedLibrary& library, int oldest, int wanted) {
  const NvrtcFacts calls(library);
  int count = 0;
  if (wanted == unknown_architecture || calls.architecture_count == nullptr ||
      calls.architectures == nullptr || calls.architecture_count(&count) != 0 || count <= 0) {
    return "";
  }
  std::vector<int> known(count);
  if (calls.architectures(known.data()) != 0 ||
      std::any_of(known.begin(), known.end(),
                  [=](int at) { return at >= oldest && at <= wanted; })) {
    return "";
  }
  return "compiles for sm_" + std::to_string(known.front()) + " to sm_" +
         std::to_string(known.back()) + ", not for sm_" + std::to_string(wanted);
}

sdk::SharedLibrary open_nvrtc(cuda_hip::LibrarySearch search, int architecture) {
  const auto open_from = [&](int oldest) {
    search.objection = [=](const sdk::SharedLibrary& library) {
      return nvrtc_objection(library, oldest, architecture);
    };
    return cuda_hip::open_vendor_library(
        search, PLUGPU_UNSUPPORTED,
        std::string(search.last_versions.empty() ? "Install NVRTC" : "Install NVRTC from CUDA 12") +
            ", or add its folder to LD_LIBRARY_PATH");
  };
  try {
    return open_from(architecture);
  } catch (const sdk::Error&) {
    // A GPU also runs code for an earlier minor version, which a program may ask for with -arch.
    return open_from(architecture - architecture % Target::minors_per_major);
  }
}

}  // namespace

// A handle is valid only in the copy that made it, so all devices share one, and the oldest GPU
// chooses it.
cuda_hip::LibrarySearch Cuda::library_search(plugpu_library library) {
  std::vector<int> architectures(std::max(device_count(), 1), unknown_architecture);
  for (std::int32_t device = 0; device < device_count(); ++device) {
    architectures[device] = architecture_in(compiler_target(device));
  }
  const auto [oldest, newest] = std::minmax_element(architectures.begin(), architectures.end());
  const cuda_hip::LibrarySearch toolkit = search_for(*oldest);
  const std::vector<std::string>& folders = toolkit.folders;
  const auto objection = [architecture = *newest](const sdk::SharedLibrary& blas) {
    return blas_objection(blas, architecture);
  };
  const std::array<cuda_hip::LibrarySearch, libraries.size()> searches{{
      {"libcublas.so", toolkit.versions, folders, toolkit.last_versions, objection},
      {"libcusparse.so", {12}, folders},
      {"libcudnn.so", {9, 8}, folders},
      {"libcurand.so", {10}, folders},
  }};
  return searches.at(library);
}

cuda_hip::Compiler Cuda::open_compiler(const std::string& target) {
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_cpu);
  const int architecture = architecture_in(target);
  cuda_hip::LibrarySearch search = search_for(architecture);
  search.stem = "libnvrtc.so";
  const auto library = open_nvrtc(search, architecture);

  // NVRTC opens this file at its first compile, and not every build has a run path to find it by.
  int major = 0;
  int minor = 0;
  if (const auto version = NvrtcFacts(library).version;
      version != nullptr && version(&major, &minor) == 0) {
    cuda_hip::load_companion(
        library, "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor),
        search.folders);
  }
  return {nvrtc, library, header_folders(cuda_hip::real_path(library))};
}

}  // namespace plugpu::cuda
