#include "facts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <climits>
#include <cstdio>
#include <plugpu/sdk/record.hpp>
#include <string_view>

#include "query.hpp"

namespace plugpu::opencl {
namespace {

constexpr std::uint32_t nvidia_vendor = 0x10de;

class DeviceQueries {
 public:
  explicit DeviceQueries(cl_device_id device)
      : device_(device), extensions_(' ' + text(CL_DEVICE_EXTENSIONS) + ' ') {}

  template <typename Value>
  [[nodiscard]] Value value(cl_device_info key) const {
    return query<Value>(cl.GetDeviceInfo, device_, key).value_or(Value{});
  }
  [[nodiscard]] std::string text(cl_device_info key) const {
    return query_text(cl.GetDeviceInfo, device_, key);
  }
  [[nodiscard]] bool has(const std::string& extension) const {
    return extensions_.find(' ' + extension + ' ') != std::string::npos;
  }

 private:
  cl_device_id device_;
  std::string extensions_;
};

// From "OpenCL 3.0 CUDA".
Version parse_version(std::string_view text) {
  Version version;
  text.remove_prefix(std::min(text.size(), std::string_view("OpenCL ").size()));
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, version.major).ptr;
  if (dot != end) {
    std::from_chars(dot + 1, end, version.minor);
  }
  return version;
}

std::string find_obstacle(const DeviceQueries& device, const Facts& facts) {
  const std::string_view name = facts.info.name;  // PoCL 4 renamed its `basic` device.
  if (facts.is_pocl && (name.starts_with("basic-") || name.starts_with("cpu-minimal-"))) {
    return "it has no threads, so host functions would not work. Use POCL_DEVICES=pthread";
  }
  if (facts.version < Version{1, 2}) {
    return "it is older than OpenCL 1.2";
  }
  if (device.value<cl_bool>(CL_DEVICE_AVAILABLE) == CL_FALSE) {
    return "its driver says that it is not available";
  }
  if ((device.value<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) != CL_FALSE) !=
      (std::endian::native == std::endian::little)) {
    return "its byte order is not the host's";
  }
  return {};
}

plugpu_device_kind kind_of(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_CPU) != 0) {
    return PLUGPU_DEVICE_KIND_CPU;
  }
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? PLUGPU_DEVICE_KIND_GPU : PLUGPU_DEVICE_KIND_OTHER;
}

// As nvidia-smi and clinfo print it, so that the core finds the card that `cuda` also has.
std::string uuid_text(const DeviceQueries& device, std::uint32_t vendor) {
  using Uuid = std::array<unsigned char, CL_UUID_SIZE_KHR>;
  constexpr std::string_view digits = "0123456789abcdef";
  const Uuid uuid = device.value<Uuid>(CL_DEVICE_UUID_KHR);
  if (uuid == Uuid{}) {
    return {};
  }
  std::string text = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  for (const unsigned char byte : uuid) {
    text[text.find('x')] = digits[byte / digits.size()];
    text[text.find('x')] = digits[byte % digits.size()];
  }
  return vendor == nvidia_vendor ? "GPU-" + text : text;
}

void read_identity(const DeviceQueries& device, plugpu_device_info& info) {
  sdk::write_text(info.name, device.text(CL_DEVICE_NAME));
  info.kind = kind_of(device.value<cl_device_type>(CL_DEVICE_TYPE));
  // A maker without a PCI ID has a greater number from Khronos.
  const auto vendor = device.value<cl_uint>(CL_DEVICE_VENDOR_ID);
  info.pci_vendor = vendor <= UINT16_MAX ? vendor : 0;
  if (device.has("cl_khr_device_uuid")) {
    sdk::write_text(info.uuid, uuid_text(device, vendor));
  }
  if (device.has("cl_khr_pci_bus_info")) {
    const auto pci = device.value<cl_device_pci_bus_info_khr>(CL_DEVICE_PCI_BUS_INFO_KHR);
    static_cast<void>(std::snprintf(info.pci_address, sizeof info.pci_address, "%04x:%02x:%02x.%x",
                                    pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function));
  }
  if (device.has("cl_nv_device_attribute_query")) {
    info.architecture_major = device.value<cl_int>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    info.architecture_minor = device.value<cl_int>(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    sdk::write_text(info.architecture, std::to_string(info.architecture_major) +
                                           std::to_string(info.architecture_minor));
    info.warp_size = device.value<cl_uint>(CL_DEVICE_WARP_SIZE_NV);
  }
}

void read_limits(const DeviceQueries& device, plugpu_device_info& info) {
  const auto narrowed = [](std::size_t limit) {
    return static_cast<std::uint32_t>(std::min<std::size_t>(limit, UINT32_MAX));
  };
  constexpr std::size_t most_dimensions = 8;
  const auto block =
      device.value<std::array<std::size_t, most_dimensions>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  info.max_block_x = narrowed(block[0]);
  info.max_block_y = narrowed(block[1]);
  info.max_block_z = narrowed(block[2]);
  info.max_threads_per_block = narrowed(device.value<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
  // OpenCL states no limit, so these are CUDA's.
  info.max_grid_x = INT32_MAX;
  info.max_grid_y = UINT16_MAX;
  info.max_grid_z = UINT16_MAX;
  info.multiprocessor_count = device.value<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  info.max_shared_memory_per_block = device.value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  info.memory_total = device.value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = device.value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.alignment = std::bit_ceil(device.value<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT);
}

// NVIDIA has only the coarse kind, and `cuda` serves those who want pointers there.
bool suits_svm(const DeviceQueries& device, const Facts& facts) {
  return cl.SVMAlloc != nullptr && facts.version.major >= 2 && !facts.is_nvidia() &&
         (device.value<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) &
          CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
}

}  // namespace

bool Facts::is_nvidia() const noexcept {
  return info.pci_vendor == nvidia_vendor;
}

Facts read_facts(cl_platform_id platform, cl_device_id device) {
  const DeviceQueries queries(device);
  Facts facts;
  facts.platform = platform;
  facts.id = device;
  facts.version = parse_version(queries.text(CL_DEVICE_VERSION));

  plugpu_device_info& info = facts.info = sdk::make_record<plugpu_device_info>();
  read_identity(queries, info);
  read_limits(queries, info);
  if (queries.value<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE) {
    sdk::write_text(info.languages, "opencl");
  }
  sdk::write_text(info.binaries, "opencl");

  facts.is_pocl =
      query_text(cl.GetPlatformInfo, platform, CL_PLATFORM_NAME) == "Portable Computing Language";
  facts.why_unusable = find_obstacle(queries, facts);
  facts.uses_svm = suits_svm(queries, facts);
  facts.shares_host_memory = queries.value<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  info.flags = facts.shares_host_memory ? PLUGPU_DEVICE_INTEGRATED : 0;
  facts.has_doubles = queries.has("cl_khr_fp64");
  facts.keeps_subnormal_floats =
      (queries.value<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0;
  return facts;
}

}  // namespace plugpu::opencl
