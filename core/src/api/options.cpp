#include "runtime/options.hpp"

#include "api/entry.hpp"

using namespace plugpu::core;

namespace {

// Options are for a host's own kernels to read, and on the CPU those are host functions.
plugpu_status set_option_entry(const char* operation, plugpu_device device, const char* name,
                               const OptionValue& value) {
  return host_entry(operation, [&] {
    if (const auto* text = std::get_if<const char*>(&value)) {
      required(*text, "value");
    }
    set_option(from_handle(device), &required(name, "name"), value);
  });
}

template <typename Stored, typename Result>
plugpu_status get_option_entry(const char* operation, plugpu_device device, const char* name,
                               Result* value) {
  return host_entry(operation, [&] {
    required(value, "value") =
        std::get<Stored>(get_option(from_handle(device), &required(name, "name"), Stored{}));
  });
}

}  // namespace

plugpu_status plugpu_option_set_flag(plugpu_device device, const char* name, int32_t value) {
  return set_option_entry(__func__, device, name, value != 0);
}

plugpu_status plugpu_option_get_flag(plugpu_device device, const char* name, int32_t* value) {
  return get_option_entry<bool>(__func__, device, name, value);
}

plugpu_status plugpu_option_set_number(plugpu_device device, const char* name, double value) {
  return set_option_entry(__func__, device, name, value);
}

plugpu_status plugpu_option_get_number(plugpu_device device, const char* name, double* value) {
  return get_option_entry<double>(__func__, device, name, value);
}

plugpu_status plugpu_option_set_text(plugpu_device device, const char* name, const char* value) {
  return set_option_entry(__func__, device, name, value);
}

plugpu_status plugpu_option_get_text(plugpu_device device, const char* name, const char** value) {
  return get_option_entry<const char*>(__func__, device, name, value);
}
