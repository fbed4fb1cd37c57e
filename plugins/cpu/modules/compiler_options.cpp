#include "modules/compiler_options.hpp"

#include <plugpu/sdk/error.hpp>

#include <algorithm>
#include <array>
#include <string_view>

namespace plugpu::cpu {
namespace {

// NVRTC takes each name after one dash or two, and a value after "=" or as the next option.
constexpr std::array<std::string_view, 18> options_with_values{
    "std",           "fmad",
    "pre-include",   "include",
    "ftz",           "prec-div",
    "prec-sqrt",     "maxrregcount",
    "arch",          "gpu-architecture",
    "Xptxas",        "ptxas-options",
    "diag-suppress", "diag-warn",
    "diag-error",    "split-compile",
    "dopt",          "relocatable-device-code"};
constexpr std::array<std::string_view, 8> gpu_switches{"restrict",
                                                       "default-device",
                                                       "device-as-default-execution-space",
                                                       "extra-device-vectorization",
                                                       "device-int128",
                                                       "expt-relaxed-constexpr",
                                                       "minimal",
                                                       "no-source-include"};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::vector<std::string> options_for(const Target& target) {
  std::vector<std::string> options{
      "-std=gnu++17", "-Ulinux", "-Uunix", "-O3", "-fPIC", "-fvisibility=hidden", "-fno-exceptions",
      "-fno-rtti",
      // CUDA's sources read floats as float4, and get only a warning for {a_double} as a float.
      "-fno-strict-aliasing", "-Wno-narrowing",
      // As on a GPU, nobody looks at errno or at the exception flags.
      "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast",
      // A large frame must not step over its stack's guard page.
      "-fstack-clash-protection", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-D__PLUGPU_CPU__",
      "-DPLUGPU_WARP_SIZE=" + std::to_string(target.warp_size)};
#ifdef __x86_64__
  options.emplace_back("-march=x86-64");  // A compiler's own default may be more.
#endif
  if (target.instructions == Target::Instructions::avx2) {
    options.insert(options.end(), {"-mavx2", "-mfma", "-mf16c"});  // F16C came before AVX2.
  }
  return options;
}

void add_with_value(std::vector<std::string>& options, std::string_view name,
                    const std::string& value) {
  if (name == "std") {
    // The prelude has hexadecimal floats, which strict C++ lacks before 2017.
    options.push_back("-std=" + (value.starts_with("c++") ? "gnu" + value.substr(1) : value));
  } else if (name == "pre-include" || name == "include") {
    options.insert(options.end(), {"-include", value});
  } else if (name == "fmad") {
    if (value != "true" && value != "false") {
      throw sdk::Error(PLUGPU_COMPILE_FAILED, "--fmad is true or false, not \"" + value + '"');
    }
    options.emplace_back(value == "true" ? "-ffp-contract=fast" : "-ffp-contract=off");
  }
}

void add_switch(std::vector<std::string>& options, std::string_view name, std::string_view whole) {
  if (name == "use_fast_math") {
    // Not -ffast-math: CUDA keeps infinities, NaNs and the order of sums.
    options.emplace_back("-freciprocal-math");
  } else if (name == "G" || name == "device-debug") {
    options.insert(options.end(), {"-O0", "-g"});
  } else if (name == "lineinfo" || name == "generate-line-info") {
    options.emplace_back("-g");
  } else if (name == "disable-warnings") {
    options.emplace_back("-w");
  } else if (name == "fsanitize" && whole.find("address") != std::string_view::npos) {
    options.insert(options.end(), {std::string(whole), "-D__PLUGPU_CPU_ASAN__", "-g"});
  } else if (!is_among(gpu_switches, name)) {
    options.emplace_back(whole);
  }
}

}  // namespace

std::vector<std::string> compiler_options(const Target& target,
                                          std::span<const char* const> given) {
  std::vector<std::string> options = options_for(target);
  for (auto next = given.begin(); next != given.end();) {
    const std::string_view whole = *next++;
    const std::string_view bare =
        whole.substr(std::min(whole.find_first_not_of('-'), whole.size()));
    const std::string_view name = bare.substr(0, bare.find_first_of("= "));
    if (whole.empty()) {
      continue;
    }
    if (!whole.starts_with('-')) {
      options.emplace_back(whole);
    } else if (!is_among(options_with_values, name)) {
      add_switch(options, name, whole);
    } else if (name != bare) {
      add_with_value(options, name, std::string(bare.substr(name.size() + 1)));
    } else if (next != given.end()) {
      add_with_value(options, name, *next++);
    } else {
      throw sdk::Error(PLUGPU_COMPILE_FAILED,
                       "the option " + std::string(whole) + " needs a value");
    }
  }
  return options;
}

}  // namespace plugpu::cpu
