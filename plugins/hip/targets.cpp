// AMD's targets: a processor, and then the features that code was compiled for, if any, as in
// "gfx90a:sramecc+:xnack-".

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "cuda_hip/fork_and_exit_delay.hpp"
#include "hip/adapter.hpp"

namespace plugpu::hip {
namespace {

std::string_view processor_of(std::string_view target) {
  return target.substr(0, target.find(':'));
}

// "gfx10-3-generic" is for processors whose names begin with gfx103. The runtime refuses the few of
// those that it does not suit.
bool is_generic_for(std::string_view processor, std::string_view device_processor) {
  constexpr std::string_view generic = "-generic";
  if (!processor.ends_with(generic)) {
    return false;
  }
  std::string family(processor.substr(0, processor.size() - generic.size()));
  std::erase(family, '-');
  return device_processor.starts_with(family);
}

struct ComgrCalls : cuda_hip::SymbolList {
  using SymbolList::SymbolList;

  int (*describe)(const char*, std::uint64_t*) = required("amd_comgr_get_isa_metadata");
  int (*release)(std::uint64_t) = required("amd_comgr_destroy_metadata");
};

// The code object manager does hiprtc's work, and lies beside it.
std::optional<sdk::SharedLibrary> comgr_beside(const std::string& compiler) {
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_cpu);
  for (const char* file : {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"}) {
    const std::string path = compiler.substr(0, compiler.rfind('/') + 1) + file;
    if (access(path.c_str(), F_OK) == 0) {
      return sdk::SharedLibrary::open(std::array{path.c_str()});
    }
  }
  return std::nullopt;
}

}  // namespace

bool Hip::is_target(std::string_view text) {
  return text.starts_with("gfx") && text.size() < sizeof(plugpu_device_info::target) &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:+-") ==
             std::string_view::npos;
}

void Hip::check_can_compile(const cuda_hip::Compiler& compiler, const std::string& target) {
  const auto library = comgr_beside(compiler.path());
  const ComgrCalls comgr = library ? ComgrCalls(*library) : ComgrCalls();
  if (comgr.describe == nullptr || comgr.release == nullptr) {
    return;
  }
  std::uint64_t description = 0;
  if (comgr.describe(("amdgcn-amd-amdhsa--" + target).c_str(), &description) != 0) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, compiler.path() + " does not know the target " +
                                                  target +
                                                  ". Check its spelling, or install a newer ROCm");
  }
  comgr.release(description);
}

// Code that names no feature runs with it on or off, and code that names one is faster.
std::int32_t Hip::rate_target(std::string_view target, std::string_view device_target) {
  const std::string_view processor = processor_of(target);
  const bool is_exact = processor == processor_of(device_target);
  if (!is_exact && !is_generic_for(processor, processor_of(device_target))) {
    return 0;
  }
  constexpr std::int32_t exact_rating = 16;
  std::int32_t rating = is_exact ? exact_rating : 1;
  for (std::string_view rest = target.substr(processor.size()); !rest.empty(); ++rating) {
    const std::string_view feature = rest.substr(0, rest.find(':', 1));
    if (device_target.find(feature) == std::string_view::npos) {
      return 0;
    }
    rest.remove_prefix(feature.size());
  }
  return rating;
}

}  // namespace plugpu::hip
