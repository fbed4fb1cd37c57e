#include "modules/loaded_module.hpp"

#include <plugpu/sdk/error.hpp>

#include <algorithm>
#include <string>

namespace plugpu::cpu {
namespace {

// Bundles hold these.
static_assert(offsetof(plugpu_cpu_block, arguments) == 40 &&
              offsetof(plugpu_cpu_block, fail) == 96 && offsetof(plugpu_cpu_block, yield) == 104);
static_assert(sizeof(plugpu_cpu_kernel) == 32 && sizeof(plugpu_cpu_variable) == 32);
static_assert(offsetof(plugpu_cpu_image, thread_anchor) == 24);

std::string_view object_for(const Image& image, const Target& device) {
  const std::optional<Target> target = Target::named(image.target);
  if (!target || target->rating_on(device) == 0) {
    const bool is_other_width = target && target->warp_size != device.warp_size;
    throw sdk::Error(PLUGPU_BAD_DATA,
                     "the binary is for " + image.target + ", and this device is " + device.name() +
                         (is_other_width ? ". PLUGPU_CPU_WARP_SIZE sets the width" : ""));
  }
  return image.object;
}

SharedObject::Debugging debugging_of(const Image& image) noexcept {
  return image.object.find(".debug_line") != std::string_view::npos ? SharedObject::Debugging::yes
                                                                    : SharedObject::Debugging::no;
}

}  // namespace

std::uint32_t LoadedKernel::max_dynamic_shared_memory() const noexcept {
  constexpr std::uint32_t most = PLUGPU_CPU_SHARED_MEMORY;
  return most - std::min(most, entry->static_shared_memory);
}

LoadedModule::LoadedModule(const Image& image, const Target& device)
    : object_(object_for(image, device), debugging_of(image)),
      table_(static_cast<const plugpu_cpu_image*>(object_.find("plugpu_cpu_image_table"))),
      warp_size_(device.warp_size),
      frame_bytes_(image.frame_bytes),
      thread_locals_(ThreadLocals::to_guard_in(image.object)) {
  if (table_ == nullptr) {
    throw sdk::Error(PLUGPU_BAD_DATA, "the binary has no table of kernels");
  }
  if (table_->version > PLUGPU_CPU_IMAGE_VERSION) {
    throw sdk::Error(PLUGPU_BAD_DATA, "the binary is of version " +
                                          std::to_string(table_->version) +
                                          ", which needs a newer plugpu");
  }
  for (const plugpu_cpu_kernel* kernel = table_->kernels; kernel->symbol != nullptr; ++kernel) {
    std::size_t count = 0;
    while (kernel->parameter_sizes[count] != 0) {
      ++count;
    }
    kernels_.emplace(kernel->symbol, LoadedKernel{this, kernel, {kernel->parameter_sizes, count}});
  }
  for (const plugpu_cpu_variable* next = table_->variables; next->symbol != nullptr; ++next) {
    std::span memory(static_cast<std::byte*>(const_cast<void*>(next->address)), next->size);
    if ((next->flags & PLUGPU_CPU_VARIABLE_READ_ONLY) != 0) {
      memory = copies_.emplace_back(memory.begin(), memory.end());
    }
    variables_.emplace(next->symbol, memory);
  }
}

}  // namespace plugpu::cpu
