#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memory/borrowed.hpp"
#include "ops/bundle_format.hpp"
#include "runtime/capture.hpp"
#include "runtime/handle_table.hpp"

namespace plugpu::core {

struct Gathered;
class SymbolIndex;

// Device code. It is unloaded some time after the program and every graph have let go of it.
class Module : public GraphResource, public std::enable_shared_from_this<Module> {
 public:
  struct Variable {
    void* address = nullptr;
    std::uint64_t size = 0;
    std::shared_ptr<Borrowed> uses;  // Keeps the module while work or a graph uses the memory.
  };

  explicit Module(Device& its_device);
  ~Module() override;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  // A bundle, or a vendor's binary.
  void load(std::string_view bytes);
  void compile(const KernelSource& source);

  // By symbol or by C++ name. The same name gives the same handle each time.
  plugpu_kernel kernel(const std::string& name);
  const Variable& variable(const std::string& name);

  // For when the program destroys the module.
  void end_handles();

  Device& device;

 private:
  void load_image(std::string_view image);
  void load_bundle(const BundleContents& bundle);
  void compile_gathered(const Gathered& gathered);

  // Calls `find` with the symbol of that PLUGPU_SYMBOL_* kind for which `name` stands.
  template <typename Find>
  void find_by_name(std::int32_t kind, const std::string& name, Find find);
  std::shared_ptr<const SymbolIndex> index_of(std::int32_t kind);

  void* native_ = nullptr;
  std::shared_ptr<char[]> image_;
  std::string listed_;  // The symbols of the listed kernels, encoded.
  std::array<std::shared_ptr<const SymbolIndex>, 2> indices_;  // By kind, each made on first need.
  std::map<std::string, plugpu_kernel> kernels_;
  std::map<std::string, Variable> variables_;
};

struct Kernel {
  Module* module = nullptr;
  void* native = nullptr;
  const plugpu_device_info* limits = nullptr;
  std::string name;
  std::optional<std::vector<std::uint64_t>> parameter_sizes;  // Where the driver tells them.
};

using ModuleTable = HandleTable<plugpu_module, std::shared_ptr<Module>, HandleKind::module>;
using KernelTable = HandleTable<plugpu_kernel, std::unique_ptr<Kernel>, HandleKind::kernel>;

// Throws PLUGPU_UNSUPPORTED, with the way out, for a device that runs no kernels.
const plugpu_ext_module& module_entries(const Device& device);

// The device's own limits stand in where the plugin tells nothing.
plugpu_kernel_info kernel_info(const Kernel& kernel);

// Blocks on one multiprocessor at once: 0 if such a block cannot be launched.
std::uint32_t occupancy(const Kernel& kernel, std::uint32_t threads, std::uint32_t shared_memory);

}  // namespace plugpu::core
