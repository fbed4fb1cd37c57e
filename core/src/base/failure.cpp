#include "base/failure.hpp"

#include <array>

namespace plugpu::core {

void throw_failure(plugpu_status status, fmt::string_view format, fmt::format_args arguments) {
  throw Failure(status, fmt::vformat(format, arguments));
}

const char* status_name(plugpu_status status) noexcept {
  static constexpr auto names = std::to_array<std::pair<plugpu_status, const char*>>({
      {PLUGPU_OK, "ok"},
      {PLUGPU_INVALID_ARGUMENT, "invalid_argument"},
      {PLUGPU_INVALID_DEVICE, "invalid_device"},
      {PLUGPU_INVALID_HANDLE, "invalid_handle"},
      {PLUGPU_WRONG_DEVICE, "wrong_device"},
      {PLUGPU_OUT_OF_MEMORY, "out_of_memory"},
      {PLUGPU_UNSUPPORTED, "unsupported"},
      {PLUGPU_INVALID_STATE, "invalid_state"},
      {PLUGPU_DEVICE_LOST, "device_lost"},
      {PLUGPU_HOST_FUNCTION_FAILED, "host_function_failed"},
      {PLUGPU_COMPILE_FAILED, "compile_failed"},
      {PLUGPU_BAD_DATA, "bad_data"},
      {PLUGPU_VENDOR_ERROR, "vendor_error"},
      {PLUGPU_INTERNAL_ERROR, "internal_error"},
      {PLUGPU_NO_PLUGIN, "no_plugin"},
      {PLUGPU_BAD_PLUGIN, "bad_plugin"},
      {PLUGPU_DISABLED, "disabled"},
      {PLUGPU_NO_DRIVER, "no_driver"},
      {PLUGPU_DRIVER_TOO_OLD, "driver_too_old"},
      {PLUGPU_NO_DEVICE, "no_device"},
      {PLUGPU_NOT_PERMITTED, "not_permitted"},
      {PLUGPU_INIT_FAILED, "init_failed"},
      {PLUGPU_USED_AFTER_FORK, "used_after_fork"},
  });
  for (const auto& [value, name] : names) {
    if (value == status) {
      return name;
    }
  }
  return "unknown";
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::uint64_t step = 1024;
  if (bytes < step) {
    return fmt::format("{} B", bytes);
  }
  static constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / step;
  std::size_t unit = 0;
  for (; value >= step; ++unit) {
    value /= step;
  }
  return fmt::format("{:.1f} {}", value, units.at(unit));
}

}  // namespace plugpu::core
