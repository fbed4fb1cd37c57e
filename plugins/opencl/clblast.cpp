#include "clblast.hpp"

#include <array>
#include <filesystem>
#include <plugpu/sdk/once.hpp>
#include <plugpu/sdk/record.hpp>
#include <plugpu/sdk/shared_library.hpp>
#include <sstream>

#include "cuda_hip/fork_and_exit_delay.hpp"
#include "exit_delay.hpp"

namespace plugpu::opencl {
namespace {

constinit sdk::Once<Clblast> opened_clblast;

sdk::SharedLibrary clblast_library() {
  try {
    return sdk::SharedLibrary::open(std::array{"libclblast.so.1", "libclblast.so"});
  } catch (const sdk::Error& error) {
    throw sdk::Error(PLUGPU_UNSUPPORTED,
                     std::string("gemm needs CLBlast, such as libclblast1: ") + error.what());
  }
}

// It has no call for its version, which ends its file's name.
plugpu_library_info describe_clblast(const char* path) {
  constexpr std::string_view before_version = ".so.";
  auto info = sdk::make_record<plugpu_library_info>();
  sdk::write_text(info.name, Clblast::name);
  std::error_code ignored;
  const std::string file = std::filesystem::canonical(path, ignored).filename();
  if (const std::size_t found = file.find(before_version); found != std::string::npos) {
    char dot = 0;
    std::istringstream(file.substr(found + before_version.size())) >> info.major >> dot >>
        info.minor >> dot >> info.patch;
  }
  return info;
}

template <typename Real>
Clblast::Routines<Real> find_routines(const sdk::SharedLibrary& library, const std::string& gemm) {
  Clblast::Routines<Real> routines{};
  routines.gemm = library.require<decltype(routines.gemm)>(gemm.c_str());
  routines.gemm_batched =
      library.require<decltype(routines.gemm_batched)>((gemm + "StridedBatched").c_str());
  return routines;
}

}  // namespace

const Clblast& Clblast::open() {
  if (const Clblast* opened = opened_clblast.find()) {
    return *opened;
  }
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_cpu);
  return opened_clblast.get([] {
    const sdk::SharedLibrary library = clblast_library();
    add_exit_handler();
    return Clblast{.path = library.path(),
                   .info = describe_clblast(library.path()),
                   .floats = find_routines<float>(library, "CLBlastSgemm"),
                   .doubles = find_routines<double>(library, "CLBlastDgemm")};
  });
}

}  // namespace plugpu::opencl
