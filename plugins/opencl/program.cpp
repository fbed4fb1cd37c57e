#include "program.hpp"

#include <algorithm>
#include <plugpu/sdk/line_directive.hpp>
#include <sstream>
#include <string_view>

#include "exit_delay.hpp"
#include "query.hpp"

namespace plugpu::opencl {
namespace {

// OpenCL takes its options as one line, and drivers differ in how they quote. So macros go before
// the source, where a value may hold anything.
struct BuildInput {
  explicit BuildInput(const plugpu_compile_arguments& arguments) {
    for (const std::string_view option : std::span(arguments.options, arguments.option_count)) {
      add_option(option);
    }
    source += sdk::detail::line_directive(arguments.name);
    source += arguments.source;
  }

  void add_option(std::string_view option) {
    const std::string value(option.substr(std::min<std::size_t>(option.size(), 2)));
    if (option.starts_with("-D")) {
      const std::size_t equals = value.find('=');
      source += "#define " + value.substr(0, equals) + ' ' +
                (equals == std::string::npos ? "1" : value.substr(equals + 1)) + '\n';
    } else if (option.starts_with("-U")) {
      source += "#undef " + value + '\n';
    } else if (option.starts_with("-I") && value.find(' ') != std::string::npos) {
      options += " -I \"" + value + '"';
    } else {
      options.append(" ").append(option);
    }
  }

  std::string source;
  std::string options;
};

ProgramRef program_of_text(Device& device, const char* text) {
  return ProgramRef::make("clCreateProgramWithSource", cl.CreateProgramWithSource, device.context(),
                          1U, &text, nullptr);
}

std::string build_log(const Device& device, const ProgramRef& program) {
  std::string log = program ? query_text(cl.GetProgramBuildInfo, program.get(), device.facts().id,
                                         CL_PROGRAM_BUILD_LOG)
                            : "";
  log.erase(log.find_last_not_of(" \n") + 1);
  return log;
}

struct Build {
  cl_int result;
  ProgramRef program;
  std::string log;
};

void check_build(cl_int result) {
  switch (result) {
    case CL_SUCCESS:
      return;
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
    case CL_INVALID_BINARY:  // NVIDIA, for a function that is declared and never defined.
      fail(result, "the source does not compile as OpenCL C", PLUGPU_COMPILE_FAILED);
    case CL_INVALID_BUILD_OPTIONS:
    case CL_INVALID_COMPILER_OPTIONS:
      fail(result, "the compiler does not take these options", PLUGPU_COMPILE_FAILED);
    default:
      fail(result, "the driver cannot compile");
  }
}

// For linking and loading. PoCL forgets the kernels' parameters unless it is told again, and other
// drivers refuse that option there.
const char* repeated_options(const Device& device) {
  return device.facts().is_pocl ? "-cl-kernel-arg-info" : "";
}

// Only this longer way takes headers.
Build compile_and_link(Device& device, const ProgramRef& program, const std::string& options,
                       const plugpu_compile_arguments& arguments) {
  std::vector<ProgramRef> kept;
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const plugpu_source_header& header : std::span(arguments.headers, arguments.header_count)) {
    // An empty text is refused.
    const std::string text = sdk::detail::line_directive(header.name) + header.text;
    headers.push_back(kept.emplace_back(program_of_text(device, text.c_str())).get());
    names.push_back(header.name);
  }
  const cl_device_id* id = &device.facts().id;
  cl_program compiled = program.get();
  cl_int result = cl.CompileProgram(compiled, 1, id, options.c_str(), arguments.header_count,
                                    headers.data(), names.data(), nullptr, nullptr);
  const std::string log = build_log(device, program);
  if (result != CL_SUCCESS) {
    return {result, {}, log};
  }
  const ProgramRef linked(cl.LinkProgram(device.context(), 1, id, repeated_options(device), 1,
                                         &compiled, nullptr, nullptr, &result));
  const std::string link_log = build_log(device, linked);
  return {result, linked, log + (log.empty() || link_log.empty() ? "" : "\n") + link_log};
}

Build build_source(Device& device, const std::string& source, const std::string& options,
                   const plugpu_compile_arguments& arguments) {
  const ProgramRef program = program_of_text(device, source.c_str());
  if (arguments.header_count != 0) {
    return compile_and_link(device, program, options, arguments);
  }
  const cl_int result =
      cl.BuildProgram(program.get(), 1, &device.facts().id, options.c_str(), nullptr, nullptr);
  return {result, program, build_log(device, program)};
}

}  // namespace

ProgramRef compile_program(Device& device, const plugpu_compile_arguments& arguments) {
  device.check_not_lost();
  const BuildInput input(arguments);
  Build build =
      build_source(device, input.source, "-cl-kernel-arg-info" + input.options, arguments);
  // With that option, NVIDIA's compiler writes bad PTX for a kernel that has no parameters.
  if (build.result != CL_SUCCESS && build.log.find("Parsing error") != std::string::npos) {
    build = build_source(device, input.source, input.options, arguments);
  }
  if (!build.log.empty() && arguments.log != nullptr) {
    arguments.log(arguments.user, build.log.c_str());
  }
  check_build(build.result);
  renew_exit_delay(device);
  return build.program;
}

ProgramRef load_program(Device& device, std::span<const unsigned char> binary) {
  device.check_not_lost();
  const std::size_t size = binary.size();
  const unsigned char* bytes = binary.data();
  const cl_device_id* id = &device.facts().id;
  cl_int result = CL_SUCCESS;
  ProgramRef program(
      cl.CreateProgramWithBinary(device.context(), 1, id, &size, &bytes, nullptr, &result));
  if (result == CL_SUCCESS) {
    result = cl.BuildProgram(program.get(), 1, id, repeated_options(device), nullptr, nullptr);
  }
  if (result != CL_SUCCESS) {
    fail(result, "it is not a program binary of this driver and device",
         result == CL_OUT_OF_HOST_MEMORY ? PLUGPU_OUT_OF_MEMORY : PLUGPU_BAD_DATA);
  }
  renew_exit_delay(device);
  return program;
}

std::vector<std::string> kernel_names(cl_program program) {
  std::vector<std::string> names;
  std::istringstream listed(query_text(cl.GetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(listed, name, ';');) {
    names.push_back(name);
  }
  return names;
}

void check_has_kernels(cl_program program, std::span<const char* const> listed) {
  const std::vector<std::string> names = kernel_names(program);
  for (const char* name : listed) {
    if (std::ranges::find(names, name) == names.end()) {
      throw sdk::Error(
          PLUGPU_COMPILE_FAILED,
          std::string(name) +
              " is among the kernels to compile, but the source defines no such __kernel function");
    }
  }
}

}  // namespace plugpu::opencl
