#include "memory/shared_memory.hpp"

#include <array>
#include <map>
#include <mutex>

#include "diagnostics/attempt.hpp"
#include "memory/block_users.hpp"
#include "memory/segment_map.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/shared_handle.hpp"
#include "runtime/synchronize.hpp"

namespace plugpu::core {
namespace {

struct SharedMapping {
  Device* device = nullptr;
  std::size_t size = 0;
  Descriptor file;
  std::shared_ptr<Borrowed> owner;  // Null once the program has freed it.
  std::weak_ptr<Borrowed> uses;     // Expired once graphs and tensors have let go too.
};

struct SharedMappings {
  using ByAddress = std::map<std::uintptr_t, SharedMapping, std::greater<>>;

  // The one that holds the address, or null.
  ByAddress::value_type* find(const void* memory) {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    const auto found = by_address.lower_bound(address);
    return found != by_address.end() && address - found->first < found->second.size ? &*found
                                                                                    : nullptr;
  }

  Lock lock;
  ByAddress by_address;
};

const plugpu_ext_sharing& sharing_entries(const Device& device) {
  const plugpu_ext_sharing& entries = device.backend->ext.sharing;
  if (entries.create == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "{} cannot share memory: its plugin lacks {}", device.id.c_str(),
         PLUGPU_EXT_SHARING);
  }
  return entries;
}

void detach_mapping(Device& device, void* memory, std::uint64_t size) noexcept {
  attempt(PLUGPU_LOG_WARNING, "unmapping shared memory", [&] {
    if (is_running(device)) {
      call_on(device, "sharing_detach", device.backend->ext.sharing.detach, memory, size);
    }
  });
}

// It leaves the list first, since the plugin may give its addresses to another thread at once.
void unlist_and_detach(void* memory) {
  auto& all = immortal<SharedMappings>();
  std::unique_lock guard(all.lock);
  const auto entry = all.by_address.extract(reinterpret_cast<std::uintptr_t>(memory));
  guard.unlock();
  --shared_allocation_count;
  detach_mapping(*entry.mapped().device, memory, entry.mapped().size);
}

void* list_mapping(Device& device, void* memory, std::size_t size, Descriptor file) {
  SharedMapping mapping{&device, size, std::move(file), {}, {}};
  try {
    const std::shared_ptr<Borrowed> uses = Borrowed::track(memory, size);
    uses->launched_on(current_stream(device));
    auto& all = immortal<SharedMappings>();
    const std::lock_guard guard(all.lock);
    SharedMapping& listed = all.by_address[reinterpret_cast<std::uintptr_t>(memory)];
    listed = std::move(mapping);
    listed.owner = uses;
    listed.uses = uses;
    uses->give_back_with({unlist_and_detach, memory, Release::outside_captures, &device});
    ++shared_allocation_count;
    return memory;
  } catch (...) {
    detach_mapping(device, memory, size);
    throw;
  }
}

// Ends the owner's part, and gives its reference. Null for memory that is not shared.
std::shared_ptr<Borrowed> take_shared_from_owner(void* memory, Device*& device) {
  // Asking the pools first keeps their frees off our one lock.
  if (locate(memory)) {
    return nullptr;
  }
  auto& all = immortal<SharedMappings>();
  const std::lock_guard guard(all.lock);
  auto* found = all.find(memory);
  if (found == nullptr) {
    return nullptr;
  }
  auto& [start, mapping] = *found;
  if (mapping.owner == nullptr || start != reinterpret_cast<std::uintptr_t>(memory)) {
    fail(PLUGPU_INVALID_HANDLE, "cannot free {} on {}: {}", memory, mapping.device->id.c_str(),
         mapping.owner == nullptr ? "it is freed already" : "it lies inside a shared allocation");
  }
  device = mapping.device;
  return std::move(mapping.owner);
}

}  // namespace

void* allocate_shareable(Device& device, std::size_t size) {
  if (size == 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "shareable memory cannot be empty");
  }
  release_some(Release::outside_captures);
  void* memory = nullptr;
  std::int32_t file = -1;
  call_on(device, "sharing_create", sharing_entries(device).create, std::uint64_t{size}, &memory,
          &file);
  Descriptor owned(file);
  check_made(device, "sharing_create", memory);
  return list_mapping(device, memory, size, std::move(owned));
}

void* import_memory(Device& device, int handle, std::size_t& size) {
  SharedContents contents = open_shared_handle(handle, SharedKind::memory, 1, device);
  release_some(Release::outside_captures);
  void* memory = nullptr;
  call_on(device, "sharing_attach", sharing_entries(device).attach, contents.files.front().get(),
          contents.size, &memory);
  check_made(device, "sharing_attach", memory);
  list_mapping(device, memory, contents.size, std::move(contents.files.front()));
  size = contents.size;
  return memory;
}

Descriptor export_memory(const void* memory) {
  auto& all = immortal<SharedMappings>();
  std::unique_lock guard(all.lock);
  const auto* found = all.find(memory);
  if (found == nullptr || found->second.owner == nullptr ||
      found->first != reinterpret_cast<std::uintptr_t>(memory)) {
    fail(PLUGPU_INVALID_HANDLE,
         "cannot export {}: it is not the start of live memory that was allocated as shareable, or "
         "imported",
         memory);
  }
  const SharedMapping& mapping = found->second;
  const std::shared_ptr<Borrowed> kept = mapping.owner;
  guard.unlock();
  return make_shared_handle(SharedKind::memory, *mapping.device, mapping.size,
                            std::array{mapping.file.get()});
}

Device* shared_memory_device(const void* memory, std::size_t size, const char* role) {
  if (!has_shared_memory()) [[likely]] {
    return nullptr;
  }
  auto& all = immortal<SharedMappings>();
  const std::lock_guard guard(all.lock);
  const auto* found = all.find(memory);
  if (found == nullptr) {
    return nullptr;
  }
  const auto& [start, mapping] = *found;
  if (mapping.uses.expired()) {
    refuse_freed(*mapping.device, memory, role);
  }
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) - start;
  if (size > mapping.size - offset) {
    refuse_overrun(*mapping.device, size, offset, mapping.size, role);
  }
  return mapping.device;
}

std::shared_ptr<Borrowed> keep_shared_memory(const void* memory) {
  auto& all = immortal<SharedMappings>();
  const std::lock_guard guard(all.lock);
  const auto* found = all.find(memory);
  return found != nullptr ? found->second.uses.lock() : nullptr;
}

// Unmapping may wait for the device's other work, so it is left to a later call that may block.
bool free_shared_in_order(void* memory) {
  Device* device = nullptr;
  return take_shared_from_owner(memory, device) != nullptr;
}

bool free_shared_after_device(void* memory) {
  Device* device = nullptr;
  std::shared_ptr<Borrowed> owner = take_shared_from_owner(memory, device);
  if (owner == nullptr) {
    return false;
  }
  wait_and_clean_up(*device, {}, [&] { outlast_device(*device, std::move(owner)); });
  return true;
}

}  // namespace plugpu::core
