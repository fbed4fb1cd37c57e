#include "calls.hpp"

#include <array>
#include <plugpu/sdk/shared_library.hpp>
#include <string>

namespace plugpu::opencl {
namespace {

sdk::SharedLibrary loader_library() {
  try {
    return sdk::SharedLibrary::open(std::array{loader_name});
  } catch (const sdk::Error& error) {
    throw sdk::Error(PLUGPU_NO_DRIVER,
                     std::string("the OpenCL loader cannot be opened (") + error.what() +
                         "). Install one, such as ocl-icd-libopencl1, and your device's driver");
  }
}

}  // namespace

void open_loader() {
  const sdk::SharedLibrary loader = loader_library();
#define PLUGPU_OPENCL_REQUIRE(name) \
  cl.name = loader.require<decltype(cl.name)>("cl" #name, PLUGPU_DRIVER_TOO_OLD);
#define PLUGPU_OPENCL_FIND(name) cl.name = loader.find<decltype(cl.name)>("cl" #name);
  PLUGPU_OPENCL_CALLS(PLUGPU_OPENCL_REQUIRE)
  PLUGPU_OPENCL_SVM_CALLS(PLUGPU_OPENCL_FIND)
#undef PLUGPU_OPENCL_REQUIRE
#undef PLUGPU_OPENCL_FIND
}

}  // namespace plugpu::opencl
