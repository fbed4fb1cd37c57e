#pragma once

#include <plugpu/kernel/cpu_abi.cuh>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "modules/image.hpp"
#include "modules/shared_object.hpp"
#include "modules/target.hpp"
#include "modules/thread_locals.hpp"

namespace plugpu::cpu {

class LoadedModule;

struct LoadedKernel {
  const LoadedModule* module;
  const plugpu_cpu_kernel* entry;
  std::span<const unsigned> parameter_sizes;

  [[nodiscard]] std::uint32_t max_dynamic_shared_memory() const noexcept;
};

class LoadedModule {
 public:
  // Throws PLUGPU_BAD_DATA unless `device` can run it.
  LoadedModule(const Image& image, const Target& device);

  [[nodiscard]] const auto& kernels() const noexcept { return kernels_; }
  [[nodiscard]] const auto& variables() const noexcept { return variables_; }
  [[nodiscard]] std::uint32_t warp_size() const noexcept { return warp_size_; }
  [[nodiscard]] std::uint64_t frame_bytes() const noexcept { return frame_bytes_; }
  [[nodiscard]] const plugpu_cpu_image& table() const noexcept { return *table_; }
  [[nodiscard]] const ThreadLocals& thread_locals() const noexcept { return thread_locals_; }
  [[nodiscard]] void* handle() const noexcept { return object_.handle(); }

 private:
  SharedObject object_;
  const plugpu_cpu_image* table_;
  std::uint32_t warp_size_;
  std::uint64_t frame_bytes_;
  ThreadLocals thread_locals_;
  std::map<std::string_view, LoadedKernel> kernels_;
  std::map<std::string_view, std::span<std::byte>> variables_;
  // A program may write to any variable, and the pages of a const one would fault.
  std::vector<std::vector<std::byte>> copies_;
};

}  // namespace plugpu::cpu
