#include "type_sizes.hpp"

#include <array>
#include <plugpu/sdk/host.hpp>
#include <set>

#include "program.hpp"
#include "query.hpp"

namespace plugpu::opencl {
namespace {

constexpr std::string_view gauge_prefix = "plugpu_gauge_";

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

}  // namespace

std::string type_of_parameter(cl_kernel kernel, cl_uint index) {
  return query_text(cl.GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
}

bool is_gauge(std::string_view kernel_name) {
  return kernel_name.starts_with(gauge_prefix);
}

// A gauge's one parameter has the type, and its work-group size is the type's size.
ProgramRef with_gauges(Device& device, const ProgramRef& program,
                       const plugpu_compile_arguments& source) {
  const std::set<std::string> types = unchecked_types(program.get());
  if (types.empty()) {
    return program;
  }
  std::string text = std::string(source.source) + "\n\n";
  std::size_t number = 0;
  for (const std::string& type : types) {
    text.append("__kernel __attribute__((reqd_work_group_size(sizeof(").append(type);
    text.append("), 1, 1))) void ").append(gauge_prefix).append(std::to_string(number++));
    text.append("(").append(type).append(" plugpu_value) {}\n");
  }
  plugpu_compile_arguments longer = source;
  longer.source = text.c_str();
  longer.log = nullptr;
  try {
    return compile_program(device, longer);
  } catch (const sdk::Error& error) {
    if (error.status() != PLUGPU_COMPILE_FAILED) {
      throw;
    }
    return program;  // A type may be empty, or have no name outside its kernel.
  }
}

TypeSizes read_gauges(const Device& device, cl_program program) {
  TypeSizes sizes;
  for (const std::string& name : kernel_names(program)) {
    if (is_gauge(name)) {
      const KernelRef gauge =
          KernelRef::make("clCreateKernel", cl.CreateKernel, program, name.c_str());
      sizes[type_of_parameter(gauge.get(), 0)] =
          query<std::array<std::size_t, 3>>(cl.GetKernelWorkGroupInfo, gauge.get(),
                                            device.facts().id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
              .value_or(std::array<std::size_t, 3>{})[0];
    }
  }
  sizes.erase("");
  if (sizes.empty() && !unchecked_types(program).empty()) {
    sdk::log(PLUGPU_LOG_WARNING,
             "opencl:" + std::to_string(device.index()) +
                 " cannot check the sizes of this module's structs and typedefs");
  }
  return sizes;
}

}  // namespace plugpu::opencl
