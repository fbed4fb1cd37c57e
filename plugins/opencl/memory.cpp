#include "memory.hpp"

#include <string>
#include <utility>

#include "query.hpp"

namespace plugpu::opencl {
namespace {

constinit PerDevice<Memory> memory_of_devices;

template <typename Value>
Value buffer_fact(cl_mem buffer, cl_mem_info key) {
  const auto value = query<Value>(cl.GetMemObjectInfo, buffer, key);
  if (!value) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "it is not a cl_mem");
  }
  return *value;
}

void check_buffer(Device& device, cl_mem buffer, std::size_t size) {
  if (buffer_fact<cl_context>(buffer, CL_MEM_CONTEXT) != device.context()) {
    throw sdk::Error(PLUGPU_WRONG_DEVICE,
                     "the buffer belongs to another context. Make it in the device's native one");
  }
  if (buffer_fact<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, "the cl_mem is an image or a pipe, not a buffer");
  }
  if (const auto held = buffer_fact<std::size_t>(buffer, CL_MEM_SIZE); held < size) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, "the buffer has " + std::to_string(held) +
                                                  " bytes, not " + std::to_string(size));
  }
}

}  // namespace

Memory& Memory::of(Device& device) {
  return memory_of_devices[device];
}

// Drivers give more than the device has, and then page it out or fail in the middle of later work.
void* Memory::allocate(std::size_t size) {
  const std::size_t before = allocated_.fetch_add(size);
  try {
    if (before + size > device_.facts().info.memory_total) {
      throw sdk::Error(PLUGPU_OUT_OF_MEMORY, "the device is full");
    }
    auto allocation = std::make_unique<Allocation>(device_, size);
    const std::lock_guard lock(mutex_);
    return insert(std::move(allocation), size).start();
  } catch (...) {
    allocated_ -= size;
    throw;
  }
}

void* Memory::adopt(cl_mem buffer, std::size_t size) {
  check_buffer(device_, buffer, size);
  // A sub-buffer can have none of its own, so we keep its parent.
  const auto offset = buffer_fact<std::size_t>(buffer, CL_MEM_OFFSET);
  if (auto* parent = buffer_fact<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    buffer = parent;
  }
  const std::lock_guard lock(mutex_);
  if (const auto known = by_handle_.find(buffer); known != by_handle_.end()) {
    ++known->second->holders;
    return known->second->allocation->origin() + offset;
  }
  auto allocation = std::make_unique<Allocation>(device_, BufferRef::share(buffer),
                                                 buffer_fact<std::size_t>(buffer, CL_MEM_SIZE));
  return insert(std::move(allocation), 0).origin() + offset;
}

Allocation& Memory::insert(std::unique_ptr<Allocation> allocation, std::size_t counted_size) {
  Allocation& made = *allocation;
  const auto entry = by_address_.emplace(made.origin(), Held{std::move(allocation), counted_size});
  try {
    by_handle_.emplace(made.buffer(), &entry.first->second);
  } catch (...) {
    by_address_.erase(entry.first);
    throw;
  }
  return made;
}

void Memory::release(void* address) {
  ByAddress::node_type freed;  // After the lock, since a driver may block.
  const std::lock_guard lock(mutex_);
  const auto entry = entry_for(address);
  if (entry != by_address_.end() && --entry->second.holders == 0) {
    by_handle_.erase(entry->second.allocation->buffer());
    allocated_ -= entry->second.counted_size;
    freed = by_address_.extract(entry);
  }
}

Memory::ByAddress::iterator Memory::entry_for(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const auto entry = by_address_.lower_bound(byte);
  if (entry == by_address_.end()) {
    return entry;
  }
  const Allocation& allocation = *entry->second.allocation;
  return byte < allocation.start() + allocation.size() ? entry : by_address_.end();
}

std::optional<Location> Memory::find(const void* address) {
  const std::shared_lock lock(mutex_);
  const auto entry = entry_for(address);
  if (entry == by_address_.end()) {
    return std::nullopt;
  }
  return Location{entry->second.allocation.get(),
                  static_cast<std::size_t>(static_cast<const std::byte*>(address) - entry->first)};
}

Location Memory::locate(const void* address) {
  const std::optional<Location> found = find(address);
  if (!found) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE, "the address is not in the device's memory");
  }
  return *found;
}

}  // namespace plugpu::opencl
