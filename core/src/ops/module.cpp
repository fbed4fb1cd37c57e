#include "ops/module.hpp"

#include "base/utf8.hpp"
#include "diagnostics/attempt.hpp"
#include "ops/bundle.hpp"
#include "ops/compile.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/deferred_release.hpp"

namespace plugpu::core {
namespace {

// Only a wait for the whole device shows that a module's launches are over. A program that never
// waits so must not collect destroyed modules for ever, and loading code makes the drivers wait for
// the device anyway.
void limit_modules_to_unload(Device& device) {
  constexpr unsigned limit = 32;
  release_some(Release::outside_captures);
  if (state_of(device).modules_to_unload >= limit && wait_unless_captured(device)) {
    release_for_memory(device);
  }
}

}  // namespace

const plugpu_ext_module& module_entries(const Device& device) {
  if (device.backend->ext.module.load == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "{} runs no kernels. Enqueue a host function on its stream instead.",
         device.id.c_str());
  }
  return device.backend->ext.module;
}

Module::Module(Device& its_device) : device(its_device) {
  module_entries(device);
  limit_modules_to_unload(device);
}

Module::~Module() {
  if (native_ == nullptr) {
    return;
  }
  attempt(PLUGPU_LOG_WARNING, "destroying a module", [&] {
    const auto unload = [&owner = device, native = native_, image = image_] {
      --state_of(owner).modules_to_unload;
      call_on(owner, "module_unload", owner.backend->ext.module.unload, native);
    };
    ++state_of(device).modules_to_unload;
    release_after({Fence(device)},
                  {.where = Release::outside_captures, .device = &device, .run = unload});
  });
}

void Module::load(std::string_view bytes) {
  if (is_bundle(bytes)) {
    load_bundle(decode_bundle(bytes));
  } else {
    load_image(bytes);
  }
}

void Module::load_image(std::string_view image) {
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16, "the ABI promises this alignment");
  if (image.empty()) {
    fail(PLUGPU_BAD_DATA, "the binary is empty");
  }
  image_.reset(new char[image.size() + 1]);
  image_[static_cast<std::ptrdiff_t>(image.copy(image_.get(), image.size()))] = '\0';
  void* native = nullptr;
  call_on(device, "module_load", module_entries(device).load,
          static_cast<const void*>(image_.get()), std::uint64_t{image.size()}, &native);
  check_made(device, "module_load", native);
  native_ = native;
}

// A driver may refuse an image that fits the device, such as PTX from a newer toolkit.
void Module::load_bundle(const BundleContents& bundle) {
  std::string refusals;
  for (const BundleImage* image : images_for(device, bundle)) {
    try {
      listed_ = image->symbols;
      load_image(image->code);
      return;
    } catch (const Failure& failure) {
      if (failure.status() != PLUGPU_BAD_DATA && failure.status() != PLUGPU_UNSUPPORTED) {
        throw;
      }
      refusals += fmt::format("\nIts {} was refused: {}", printable(image->target), failure.what());
    }
  }
  if (!bundle.source.empty() && compiles_language(device, "cuda")) {
    try {
      log(PLUGPU_LOG_INFO, "compiling a bundle's source for {}{}", device.id, refusals);
      // It was gathered when it was built, but here CPATH may lead to more.
      const KernelSource source = decode_source(bundle.source);
      compile_gathered(
          {.source = source, .files = {}, .why_incomplete = gather(source).why_incomplete});
      return;
    } catch (const Failure& failure) {
      if (failure.status() != PLUGPU_UNSUPPORTED) {
        throw;
      }
      refusals += fmt::format("\nIts source cannot be compiled here: {}", failure.what());
    }
  }
  fail(PLUGPU_BAD_DATA, "{}{}", describe_mismatch(device, bundle), refusals);
}

void Module::compile(const KernelSource& source) {
  compile_gathered(gather(source));
}

void Module::compile_gathered(const Gathered& gathered) {
  Compiled compiled = compile_for_device(device, gathered);
  listed_ = std::move(compiled.symbols);
  native_ = compiled.module;
  if (native_ == nullptr) {
    load_image(compiled.code);
  }
  if (!compiled.log.empty()) {
    log(PLUGPU_LOG_INFO, "compiling for {}: {}", device.id.c_str(), compiled.log.c_str());
  }
}

}  // namespace plugpu::core
