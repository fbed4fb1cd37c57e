#include "type_sizes.hpp"

#include <array>
#include <plugpu/sdk/host.hpp>
#include <set>

#include "program.hpp"
#include "query.hpp"

namespace plugpu::opencl {
namespace {

bool takes_any_size(cl_kernel kernel, cl_uint index) {
  const std::array<std::byte, sizeof(void*)> zeros{};
  return query<cl_uint>(cl.GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
             cl_uint{CL_KERNEL_ARG_ADDRESS_PRIVATE} &&
         cl.SetKernelArg(kernel, index, 1, zeros.data()) == CL_SUCCESS &&
         cl.SetKernelArg(kernel, index, 2, zeros.data()) == CL_SUCCESS;
}

std::set<std::string> unchecked_types(cl_program program) {
  std::set<std::string> types;
  for (const std::string& name : kernel_names(program)) {
    const KernelRef kernel(cl.CreateKernel(program, name.c_str(), nullptr));
    const auto count =
        kernel ? query<cl_uint>(cl.GetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS) : std::nullopt;
    for (cl_uint index = 0; index < count.value_or(0); ++index) {
      if (takes_any_size(kernel.get(), index)) {
        types.insert(type_of_parameter(kernel.get(), index));
      }
    }
  }
  types.erase("");
  return types;
}

std::string gauge_name(std::size_t number) {
  return "plugpu_gauge_" + std::to_string(number);
}

}  // namespace

std::string type_of_parameter(cl_kernel kernel, cl_uint index) {
  return query_text(cl.GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
}

// Each type gets a gauge: a kernel that never runs, and whose work-group size is the type's size.
TypeSizes measure_unchecked_types(Device& device, cl_program program,
                                  const plugpu_compile_arguments& source) {
  const std::set<std::string> types = unchecked_types(program);
  if (types.empty()) {
    return {};
  }
  std::string text = std::string(source.source) + "\n\n";
  std::size_t number = 0;
  for (const std::string& type : types) {
    text += "__kernel __attribute__((reqd_work_group_size(sizeof(" + type + "), 1, 1))) void " +
            gauge_name(number++) + "(void) {}\n";
  }
  plugpu_compile_arguments with_gauges = source;
  with_gauges.source = text.c_str();
  with_gauges.log = nullptr;

  TypeSizes sizes;
  try {
    const ProgramRef gauges = compile_program(device, with_gauges);
    for (const std::string& type : types) {
      const KernelRef gauge = KernelRef::make("clCreateKernel", cl.CreateKernel, gauges.get(),
                                              gauge_name(sizes.size()).c_str());
      sizes[type] =
          query<std::array<std::size_t, 3>>(cl.GetKernelWorkGroupInfo, gauge.get(),
                                            device.facts().id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
              .value_or(std::array<std::size_t, 3>{})[0];
    }
  } catch (const sdk::Error& error) {
    if (error.status() != PLUGPU_COMPILE_FAILED) {
      throw;
    }
    // A type may be empty, or have no name outside its kernel.
    sdk::log(PLUGPU_LOG_WARNING,
             "opencl:" + std::to_string(device.index()) +
                 " cannot check the sizes of this module's structs and typedefs");
  }
  return sizes;
}

}  // namespace plugpu::opencl
