#include "built_in.hpp"

#include <algorithm>
#include <bit>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/record.hpp>

#include "program.hpp"
#include "query.hpp"

namespace plugpu::opencl {

BuiltIn::BuiltIn(Device& device, const char* name, const char* text, const std::string& macros) {
  constexpr std::size_t largest_group = 256;
  const std::string source = "#pragma OPENCL FP_CONTRACT OFF\n#define LARGEST_GROUP " +
                             std::to_string(largest_group) + '\n' + macros + text;
  const char* no_warnings = "-w";
  auto arguments = sdk::make_record<plugpu_compile_arguments>();
  arguments.source = source.c_str();
  arguments.name = name;
  arguments.options = &no_warnings;
  arguments.option_count = 1;
  arguments.log = [](void* /*user*/, const char* log) { sdk::host().log(PLUGPU_LOG_INFO, log); };
  const DriverWork work;
  try {
    kernel_ = KernelRef::make("clCreateKernel", cl.CreateKernel,
                              compile_program(device, arguments).get(), name);
  } catch (const sdk::Error& error) {
    if (error.status() == PLUGPU_OUT_OF_MEMORY || error.status() == PLUGPU_DEVICE_LOST) {
      throw;
    }
    sdk::log(PLUGPU_LOG_WARNING, "opencl:" + std::to_string(device.index()) + " cannot build " +
                                     name + ", so the host stands in: " + error.what());
    return;
  }
  const auto most = query<std::size_t>(cl.GetKernelWorkGroupInfo, kernel_.get(), device.facts().id,
                                       CL_KERNEL_WORK_GROUP_SIZE);
  group_size_ = std::bit_floor(std::clamp<std::size_t>(most.value_or(1), 1, largest_group));
}

}  // namespace plugpu::opencl
