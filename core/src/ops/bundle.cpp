#include "ops/bundle.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>

#include "base/sized.hpp"
#include "base/text.hpp"
#include "loader/loading.hpp"
#include "loader/registry.hpp"
#include "ops/compile.hpp"
#include "platform/no_cancellation.hpp"

namespace plugpu::core {
namespace {

constexpr std::string_view source_target = "source";

// Adds the targets that `name` stands for, each with the backend that compiles for it.
void add_targets(std::map<std::string, const Backend*>& targets, const std::string& name) {
  std::string asked;
  for (Backend* backend : listed_backends()) {
    if (load_plugin(*backend) != nullptr || backend->ext.compiler.identify == nullptr) {
      continue;
    }
    auto info = make_record<plugpu_compiler_info>();
    ErrorRecord error;
    const plugpu_status status = try_call(*backend, "compiler_identify", error,
                                          backend->ext.compiler.identify, name.c_str(), &info);
    if (status == PLUGPU_OK) {
      const std::string_view list(info.targets, strnlen(info.targets, sizeof info.targets));
      for (const std::string_view target : split_list(list, ' ')) {
        targets.emplace(target, backend);
      }
      return;
    }
    if (status != PLUGPU_WRONG_DEVICE) {
      throw_plugin_failure(*backend, ("finding a compiler for " + quoted_text(name)).c_str(),
                           status, error);
    }
    append_listed(asked, backend->name);
  }
  fail(PLUGPU_INVALID_ARGUMENT,
       "no plugin compiles for the target {} (asked: {}). Targets look like sm_90, compute_80, "
       "gfx90a, cpu and source. `plugpu doctor` says why a plugin is missing.",
       quoted_text(name), asked.empty() ? "none" : asked);
}

Compiled compile_image(const Backend& backend, const std::string& target,
                       const KernelSource& source) try {
  return compile_for_target(backend, target, source);
} catch (const Failure& failure) {
  throw Failure(failure.status(), fmt::format("for {}: {}", target, failure.what()),
                failure.vendor_code());
}

}  // namespace

BuiltBundle build_bundle(const KernelSource& source, std::span<const std::string> targets) {
  const NoCancellation uninterrupted;
  if (targets.empty()) {
    fail(PLUGPU_INVALID_ARGUMENT, "a bundle needs at least one target, such as sm_90 or cpu");
  }
  Gathered gathered = gather(source);
  for (const std::string& option : source.options) {
    if (option.starts_with("-arch") || option.starts_with("--gpu-architecture")) {
      fail(PLUGPU_INVALID_ARGUMENT, "{} would hold for every image. Give it as a target instead.",
           quoted_text(option));
    }
  }
  std::string kept_source;
  std::map<std::string, const Backend*> backends;
  for (const std::string& name : targets) {
    if (name != source_target) {
      add_targets(backends, name);
    } else if (gathered.why_incomplete.empty()) {
      kept_source = encode_source(gathered.source);
    } else {
      fail(PLUGPU_INVALID_ARGUMENT, "the bundle cannot hold all of its source, as {}",
           gathered.why_incomplete);
    }
  }
  BuiltBundle built;
  BundleContents contents{.images = {}, .source = kept_source};
  std::vector<Compiled> images;
  images.reserve(backends.size());  // `contents` views them.
  for (const auto& [target, backend] : backends) {
    const Compiled& image = images.emplace_back(compile_image(*backend, target, gathered.source));
    contents.images.push_back({target, image.code, image.symbols});
    if (!trimmed(image.log).empty()) {
      built.messages += fmt::format("for {}:\n{}\n", target, trimmed(image.log));
    }
  }
  built.bytes = encode_bundle(contents);
  built.files = std::move(gathered.files);
  return built;
}

std::vector<const BundleImage*> images_for(const Device& device, const BundleContents& bundle) {
  std::multimap<std::int32_t, const BundleImage*, std::greater<>> by_rating;
  for (const BundleImage& image : bundle.images) {
    const std::string target(image.target);
    std::int32_t rating = 0;
    if (!call_if_supported(device, "module_rate_target", device.backend->ext.module.rate_target,
                           target.c_str(), &rating)) {
      rating = target == device_info(device).target ? 1 : 0;
    }
    if (rating > 0) {
      by_rating.emplace(rating, &image);
    }
  }
  std::vector<const BundleImage*> images;
  images.reserve(by_rating.size());
  for (const auto& [rating, image] : by_rating) {
    images.push_back(image);
  }
  return images;
}

std::string describe_mismatch(const Device& device, const BundleContents& bundle) {
  std::string held;
  for (const BundleImage& image : bundle.images) {
    append_listed(held, printable(image.target));
  }
  if (!bundle.source.empty()) {
    append_listed(held, "CUDA source");
  }
  const plugpu_device_info& info = device_info(device);
  const std::string needed =
      *info.target != '\0'
          ? fmt::format("needs {0}. Build it with --target {0}", info.target)
          : fmt::format("takes none of them: its languages are \"{}\", and its binaries \"{}\"",
                        info.languages, info.binaries);
  return fmt::format("the bundle holds {}, and {} {}.", held.empty() ? "nothing" : held, device.id,
                     needed);
}

}  // namespace plugpu::core
