#pragma once

// Entries for memory. A device address is a reservation that the host cannot touch: its bytes live
// elsewhere, and are looked up each time that queued work runs.

#include "simulator/arguments.hpp"
#include "simulator/machine.hpp"

namespace standin {

// The bytes behind a range that a kernel of `context` uses. Refuses one that it cannot reach.
char* reach(const Context& context, Address address, std::size_t size);

template <class Value>
Value* reach(const Context& context, Value* values, std::size_t count) {
  require(Address(values).value % alignof(Value) == 0, Code::invalid_value, "misaligned address");
  return reinterpret_cast<Value*>(reach(context, Address(values), count * sizeof(Value)));
}

std::uint64_t free_memory(int device);

void memory_info(Out<std::size_t> free, Out<std::size_t> total);
void memory_allocate(Out<void*> memory, std::size_t size);
void memory_free(Address memory);

void host_register(void* memory, std::size_t size, unsigned flags);
void host_unregister(void* memory);
void host_device_pointer(Out<void*> device_pointer, void* memory, unsigned flags);

void can_access_peer(Out<int> can, int device, int peer);
void enable_peer_access(const Context& peer);

enum class Place { any, host, device };

void copy_between(Place to, Address destination, Place from, Address source, std::size_t size,
                  void* stream);

template <Place To, Place From>
void copy_async(Address destination, Address source, std::size_t size, void* stream) {
  copy_between(To, destination, From, source, size, stream);
}

// One end of a copy of rows.
struct Pitched {
  Place place;
  Address address;
  std::size_t pitch;
};

// Only device memory and pinned memory are simulated.
void copy_rows(Pitched to, Pitched from, std::size_t width, std::size_t height, void* stream);

// Also checks that each side is where the caller says.
void copy_peer(Address destination, int destination_device, Address source, int source_device,
               std::size_t size, void* stream);

void set_bytes(Address memory, unsigned char value, std::size_t size, void* stream);

// Only the comparison "greater or equal" is simulated.
void wait_value(void* stream, Address counter, std::uint64_t value, unsigned flags);
void write_value(void* stream, Address counter, std::uint64_t value, unsigned flags);

}  // namespace standin
