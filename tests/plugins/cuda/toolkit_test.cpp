// The CUDA Toolkit's real stub, compiler and binaries. None of this needs a GPU.

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>
#include <plugpu/backend.hpp>
#include <plugpu/doctor.hpp>

#include "cuda/library_calls.hpp"
#include "cuda_hip/math_library.hpp"
#include "cuda_hip/vendor_library.hpp"
#include "plugins/cuda_hip/compiling.hpp"
#include "plugins/cuda_hip/whole_image.hpp"
#include "support/only_row.hpp"

namespace plugpu::test {
namespace {

sdk::SharedLibrary toolkit_library(const std::string& stem, std::vector<int> versions) {
  try {
    return cuda_hip::open_vendor_library({stem, std::move(versions), {"/usr/local/cuda/lib64"}},
                                         PLUGPU_UNSUPPORTED, "It is optional");
  } catch (const sdk::Error& error) {
    skip(error.what());
  }
}

cuda_hip::Compiler real_nvrtc() {
  serve_as_host();
  return {cuda::nvrtc, toolkit_library("libnvrtc.so", {13, 12})};
}

TEST_CASE("the toolkit's stub libcuda is named as one") {
  REQUIRE(dlopen(built("CUDA_STUB").c_str(), RTLD_NOW) != nullptr);
  const Backend cuda = backend("cuda");
  INFO(cuda.why_unavailable());
  CHECK(cuda.status() == Status::no_driver);
  CHECK(contains(cuda.why_unavailable(), "Toolkit's stub"));
  CHECK(contains(cuda.why_unavailable(), "libcuda.so"));
  CHECK(cuda.runtime_version().major >= 12);
}

TEST_CASE("the doctor tells the toolkit's stub from a driver") {
  const std::string& folder = scratch_folder();
  REQUIRE(symlink(built("CUDA_STUB").c_str(), (folder + "/libcuda.so.1").c_str()) == 0);
  set_env("LD_LIBRARY_PATH", folder);  // For the doctor's child process.
  set_env("PLUGPU_BACKENDS", "cuda");
  CHECK(row_named(doctor().libraries, "CUDA driver").detail == "the toolkit's stub");
}

TEST_CASE("nvcc's fatbin passes only whole") {
  check_only_whole_passes(read_file(built("CUDA_FATBIN")));
}

TEST_CASE("NVRTC's built-in code is cached by architecture") {
  check_caches_built_in_code(real_nvrtc(), "sm_80", "sm_90");
}

TEST_CASE("NVRTC's errors come with its log") {
  check_reports_errors(real_nvrtc(), "sm_80");
}

TEST_CASE("the symbols of NVRTC's machine code and PTX are read") {
  check_lists_symbols(real_nvrtc(), "sm_80");
  check_lists_symbols(real_nvrtc(), "compute_80");
}

TEST_CASE("the real NVRTC leaves the program's signal handlers as they were") {
  struct sigaction action {};
  action.sa_sigaction = [](int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {};
  action.sa_flags = SA_SIGINFO;
  const std::array signals{SIGINT, SIGTERM, SIGXFSZ};
  for (const int signal : signals) {
    REQUIRE(sigaction(signal, &action, nullptr) == 0);
  }
  CHECK(compile_with(real_nvrtc(), "sm_80", portable_source, {"-DFACTOR=2"}).log.empty());
  for (const int signal : signals) {
    REQUIRE(sigaction(signal, nullptr, &action) == 0);
    CHECK((action.sa_flags & (SA_SIGINFO | SA_RESTART)) == SA_SIGINFO);
  }
}

TEST_CASE("the real cuRAND has the calls that we declare, and tells its version") {
  const cuda_hip::MathLibrary curand(cuda::libraries[PLUGPU_LIBRARY_RANDOM],
                                     toolkit_library("libcurand.so", {10}));
  CHECK(curand.info().major == 10);
}

}  // namespace
}  // namespace plugpu::test
