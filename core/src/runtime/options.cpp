#include "runtime/options.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "base/failure.hpp"
#include "diagnostics/log.hpp"
#include "loader/registry.hpp"
#include "runtime/device_state.hpp"

namespace plugpu::core {
namespace {

OptionValue any_flag(const OptionValue& value) {
  return value;
}

OptionValue known_gemm_type(const OptionValue& value) {
  const std::string_view text = std::get<const char*>(value);
  for (const char* type : {"auto", "float32", "packed16", "packed8"}) {
    if (text == type) {
      return type;
    }
  }
  fail(PLUGPU_INVALID_ARGUMENT,
       "gemm_type cannot be \"{}\": use auto, float32, packed16 or packed8", text);
}

OptionValue valid_quantize_range(const OptionValue& value) {
  const double range = std::get<double>(value);
  if (!std::isfinite(range) || range < 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "quantize_range cannot be {}: it must be finite and not negative",
         range);
  }
  return value;
}

struct OptionRule {
  std::string_view name;
  OptionValue initial;
  OptionValue (*checked)(const OptionValue&);
};

constexpr std::array option_rules{
    OptionRule{"optimized", false, any_flag},
    OptionRule{"gemm_type", "float32", known_gemm_type},
    OptionRule{"quantize_range", 0.0, valid_quantize_range},
};

std::size_t find_option(std::string_view name, const OptionValue& typed) {
  const auto* rule = std::find_if(option_rules.begin(), option_rules.end(),
                                  [&](const OptionRule& one) { return one.name == name; });
  if (rule == option_rules.end()) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "there is no option \"{}\". There are optimized, gemm_type and quantize_range.", name);
  }
  if (rule->initial.index() != typed.index()) {
    constexpr std::array types{"a flag", "a number", "text"};
    fail(PLUGPU_INVALID_ARGUMENT, "the option {} is {}, not {}", name,
         types.at(rule->initial.index()), types.at(typed.index()));
  }
  return static_cast<std::size_t>(rule - option_rules.begin());
}

}  // namespace

struct DeviceOptions {
  DeviceOptions() {
    std::transform(option_rules.begin(), option_rules.end(), values.begin(),
                   [](const OptionRule& rule) { return rule.initial; });
  }

  Lock lock;
  std::array<OptionValue, option_rules.size()> values;
  std::array<std::atomic<bool>, option_rules.size()> ignoring_logged{};
};

void set_option(Device& device, std::string_view name, const OptionValue& value) {
  const std::size_t index = find_option(name, value);
  const OptionValue checked = option_rules.at(index).checked(value);
  DeviceOptions& options = made_once(state_of(device).options);
  const bool is_gpu = device.backend->has(PLUGPU_PLUGIN_PORTABLE)
                          ? device_info(device).kind == PLUGPU_DEVICE_KIND_GPU
                          : device.backend->has(PLUGPU_PLUGIN_ACCELERATOR);
  if (!is_gpu) {
    const std::lock_guard guard(options.lock);
    options.values.at(index) = checked;
  } else if (!options.ignoring_logged.at(index).exchange(true)) {
    log(PLUGPU_LOG_WARNING, "{} ignores the option {}, which is for CPU kernels", device.id.c_str(),
        name);
  }
}

OptionValue get_option(Device& device, std::string_view name, const OptionValue& example) {
  const std::size_t index = find_option(name, example);
  DeviceOptions& options = made_once(state_of(device).options);
  const std::lock_guard guard(options.lock);
  return options.values.at(index);
}

}  // namespace plugpu::core
