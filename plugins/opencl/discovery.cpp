#include "discovery.hpp"

#include <algorithm>
#include <cctype>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/record.hpp>
#include <string>
#include <string_view>

#include "icd_files.hpp"
#include "query.hpp"
#include "result.hpp"
#include "signal_handlers.hpp"

namespace plugpu::opencl {
namespace {

bool is_svm_allowed() {
  std::string choice;
  for (const unsigned char letter : sdk::setting("opencl_memory").value_or("")) {
    if (std::isspace(letter) == 0) {
      choice += static_cast<char>(std::tolower(letter));
    }
  }
  if (!choice.empty() && choice != "auto" && choice != "cl_mem") {
    throw sdk::Error(PLUGPU_INIT_FAILED,
                     "PLUGPU_OPENCL_MEMORY (the setting opencl_memory) must be auto or cl_mem, "
                     "not \"" +
                         choice + '"');
  }
  return choice != "cl_mem";
}

[[noreturn]] void explain_no_platform() {
  const std::vector<Icd> icds = examine_icds();
  if (icds.empty()) {
    throw sdk::Error(PLUGPU_NO_DRIVER,
                     "there is no OpenCL platform, as no driver is registered in " + icd_folder() +
                         ". Install your device's OpenCL driver, or pocl-opencl-icd for the CPU");
  }
  std::string faults;
  for (const Icd& icd : icds) {
    faults += faults.empty() ? "" : "; ";
    faults += icd.file + ": " + (icd.fault.empty() ? "its driver offers no platform" : icd.fault);
  }
  throw sdk::Error(PLUGPU_NO_DRIVER, "there is no OpenCL platform. " + faults +
                                         ". Reinstall the driver, or remove its registration");
}

std::vector<cl_platform_id> list_platforms() {
  cl_uint count = 0;
  const cl_int result = cl.GetPlatformIDs(0, nullptr, &count);
  if (result != CL_SUCCESS && result != CL_PLATFORM_NOT_FOUND_KHR) {
    fail(result, "clGetPlatformIDs failed", PLUGPU_INIT_FAILED);
  }
  if (count == 0) {
    explain_no_platform();
  }
  std::vector<cl_platform_id> platforms(count);
  check(cl.GetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

// One platform's failure costs only its own devices.
void add_devices(cl_platform_id platform, std::vector<Facts>& found, std::string& passed_over) {
  const auto pass_over = [&passed_over](const std::string& reason) {
    sdk::log(PLUGPU_LOG_INFO, "opencl: " + reason);
    passed_over += (passed_over.empty() ? "" : "; ") + reason;
  };
  cl_uint count = 0;
  cl_int result = cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> devices(result == CL_SUCCESS ? count : 0);
  if (!devices.empty()) {
    result = cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  }
  if (result != CL_SUCCESS || devices.empty()) {
    pass_over("the platform " + query_text(cl.GetPlatformInfo, platform, CL_PLATFORM_NAME) +
              " has no device" + (result != CL_SUCCESS ? " (" + result_text(result) + ")" : ""));
    return;
  }
  for (cl_device_id device : devices) {
    Facts facts = read_facts(platform, device);
    if (!facts.why_unusable.empty()) {
      pass_over(std::string(facts.info.name) + " is left out, as " + facts.why_unusable);
      continue;
    }
    // Two platforms may drive one card. A UUID names one device of a backend, so the first has it.
    const std::string_view uuid = facts.info.uuid;
    if (std::ranges::any_of(found, [uuid](const Facts& it) { return uuid == it.info.uuid; })) {
      sdk::write_text(facts.info.uuid, "");
    }
    found.push_back(std::move(facts));
  }
}

}  // namespace

std::vector<Facts> discover_devices() {
  const bool allows_svm = is_svm_allowed();
  open_loader();
  const SignalHandlersKept kept;
  std::vector<Facts> found;
  std::string passed_over;
  for (cl_platform_id platform : list_platforms()) {
    add_devices(platform, found, passed_over);
  }
  if (found.empty()) {
    throw sdk::Error(PLUGPU_NO_DEVICE, passed_over);
  }
  for (Facts& facts : found) {
    facts.uses_svm = facts.uses_svm && allows_svm;
  }
  return found;
}

}  // namespace plugpu::opencl
