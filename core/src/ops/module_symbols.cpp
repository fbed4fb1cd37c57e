// Finding a module's kernels and variables, and asking about them.

#include <algorithm>
#include <mutex>

#include "base/sized.hpp"
#include "base/text.hpp"
#include "diagnostics/attempt.hpp"
#include "loader/registry.hpp"
#include "ops/module.hpp"
#include "ops/symbol_names.hpp"

namespace plugpu::core {
namespace {

// Guards the lists of names of every module. Its rank lets the kernel table be used under
// it.
struct SymbolListLock : Lock {
  SymbolListLock() : Lock(Rank::arena) {}
};

std::optional<std::vector<std::uint64_t>> ask_parameter_sizes(const Device& device, void* kernel) {
  constexpr std::uint32_t most_parameters = 1 << 15;
  std::vector<std::uint64_t> sizes;
  for (std::uint32_t index = 0; index < most_parameters; ++index) {
    std::uint64_t size = 0;
    if (!call_if_supported(device, "module_parameter_size",
                           device.backend->ext.module.parameter_size, kernel, index, &size)) {
      break;
    }
    if (size == 0) {
      return sizes;
    }
    sizes.push_back(size);
  }
  return std::nullopt;
}

// None if the plugin cannot tell.
std::optional<std::vector<std::string>> ask_symbols(const Device& device, void* module,
                                                    std::int32_t kind) {
  std::vector<std::string> symbols;
  void (*const add)(void*, const char*) = [](void* user, const char* symbol) {
    attempt(PLUGPU_LOG_WARNING, "listing a module's symbols",
            [&] { static_cast<std::vector<std::string>*>(user)->emplace_back(or_empty(symbol)); });
  };
  if (!call_if_supported(device, "module_list_symbols", device.backend->ext.module.list_symbols,
                         module, kind, add, static_cast<void*>(&symbols))) {
    return std::nullopt;
  }
  std::ranges::sort(symbols);
  symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
  return symbols;
}

// Those that begin as `name` does come first, since a long list is cut short.
std::string list_for_people(const std::vector<std::string>& symbols, std::string_view name) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::string> names(symbols.size());
  std::ranges::transform(symbols, names.begin(), readable_name);
  std::stable_partition(names.begin(), names.end(), [name](const std::string& other) {
    return other.starts_with(name.substr(0, name.find_first_of("<(")));
  });
  std::string list;
  for (const std::string& shown : std::span(names).first(std::min(names.size(), most_shown))) {
    list += "\n  " + printable(shown);
  }
  return names.size() > most_shown
             ? fmt::format("{}\n  and {} more", list, names.size() - most_shown)
             : list;
}

}  // namespace

std::shared_ptr<const SymbolIndex> Module::index_of(std::int32_t kind) {
  Lock& lock = immortal<SymbolListLock>();
  if (const std::lock_guard guard(lock); indices_.at(kind) != nullptr) {
    return indices_.at(kind);
  }
  auto index = std::make_shared<const SymbolIndex>(
      ask_symbols(device, native_, kind),
      decode_symbols(kind == PLUGPU_SYMBOL_KERNEL ? listed_ : ""));
  const std::lock_guard guard(lock);
  return indices_.at(kind) = index;
}

template <typename Find>
void Module::find_by_name(std::int32_t kind, const std::string& name, Find find) {
  const bool is_kernel = kind == PLUGPU_SYMBOL_KERNEL;
  std::shared_ptr<const SymbolIndex> index;
  std::vector<std::string> matches;
  try {
    find(name);
    return;
  } catch (const Failure& failure) {
    if (failure.status() != PLUGPU_INVALID_ARGUMENT) {
      throw;
    }
    index = index_of(kind);
    matches = index->named(name);
    if (matches.empty() && !index->all()) {
      throw;
    }
  }
  const char* noun = is_kernel ? "kernel" : "variable";
  if (matches.size() > 1) {
    fail(PLUGPU_INVALID_ARGUMENT, "the module has several {}s named {}. Name one in full:{}", noun,
         quoted_text(name), list_for_people(matches, name));
  }
  if (const auto& symbols = index->all(); matches.empty() && symbols) {
    fail(PLUGPU_INVALID_ARGUMENT, "the module has no {} {}.{} It has{}", noun, quoted_text(name),
         name.find('<') == std::string::npos
             ? ""
             : " Instantiate a template in the source, or list it among the kernels to compile.",
         symbols->empty() ? " none at all." : ":" + list_for_people(*symbols, name));
  }
  find(matches.front());
}

plugpu_kernel Module::kernel(const std::string& name) {
  Lock& lock = immortal<SymbolListLock>();
  {
    const std::lock_guard guard(lock);
    if (const auto known = kernels_.find(name); known != kernels_.end()) {
      return known->second;
    }
  }
  auto kernel = std::make_unique<Kernel>();
  kernel->module = this;
  kernel->limits = &device_info(device);
  kernel->name = name;
  find_by_name(PLUGPU_SYMBOL_KERNEL, name, [&](const std::string& symbol) {
    call_on(device, "module_find_kernel", module_entries(device).find_kernel, native_,
            symbol.c_str(), &kernel->native);
  });
  kernel->parameter_sizes = ask_parameter_sizes(device, kernel->native);

  plugpu_kernel made = KernelTable::insert(std::move(kernel));
  const std::lock_guard guard(lock);
  const auto [entry, is_first] = kernels_.try_emplace(name, made);
  if (!is_first) {
    KernelTable::erase(made);
  }
  return entry->second;
}

const Module::Variable& Module::variable(const std::string& name) {
  Lock& lock = immortal<SymbolListLock>();
  {
    const std::lock_guard guard(lock);
    if (const auto known = variables_.find(name); known != variables_.end()) {
      return known->second;
    }
  }
  const auto entry = module_entries(device).find_variable;
  if (entry == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "{} cannot reach a module's variables. Pass a buffer instead.",
         device.id);
  }
  Variable found;
  find_by_name(PLUGPU_SYMBOL_VARIABLE, name, [&](const std::string& symbol) {
    call_on(device, "module_find_variable", entry, native_, symbol.c_str(), &found.address,
            &found.size);
  });
  using Keeper = std::shared_ptr<Module>;
  found.uses = Borrowed::track(found.address, found.size);
  found.uses->give_back_with({.function = [](void* keeper) { delete static_cast<Keeper*>(keeper); },
                              .argument = new Keeper(shared_from_this())});
  const std::lock_guard guard(lock);
  return variables_.try_emplace(name, std::move(found)).first->second;
}

void Module::end_handles() {
  for (const auto& [name, handle] : std::exchange(kernels_, {})) {
    KernelTable::erase(handle);
  }
  variables_.clear();
}

plugpu_kernel_info kernel_info(const Kernel& kernel) {
  const Device& device = kernel.module->device;
  auto info = make_record<plugpu_kernel_info>();
  if (!call_if_supported(device, "module_kernel_info", module_entries(device).kernel_info,
                         kernel.native, &info)) {
    info.max_threads_per_block = kernel.limits->max_threads_per_block;
    info.max_dynamic_shared_memory =
        static_cast<std::uint32_t>(kernel.limits->max_shared_memory_per_block);
  }
  return info;
}

std::uint32_t occupancy(const Kernel& kernel, std::uint32_t threads, std::uint32_t shared_memory) {
  const Device& device = kernel.module->device;
  if (threads == 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "a block has at least one thread");
  }
  const plugpu_kernel_info limits = kernel_info(kernel);
  std::uint32_t blocks = 0;
  if (threads <= limits.max_threads_per_block &&
      shared_memory <= limits.max_dynamic_shared_memory &&
      !call_if_supported(device, "module_occupancy", module_entries(device).occupancy,
                         kernel.native, threads, shared_memory, &blocks)) {
    fail(PLUGPU_UNSUPPORTED, "{} does not tell a kernel's occupancy", device.id);
  }
  return blocks;
}

}  // namespace plugpu::core
