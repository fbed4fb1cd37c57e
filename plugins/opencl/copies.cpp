#include "copies.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "memory.hpp"

namespace plugpu::opencl {
namespace {

enum class Direction { up, down, within };

template <typename Copy>
Direction direction_of(const Copy& copy) {
  if (copy.source_device == PLUGPU_HOST_INDEX) {
    return Direction::up;
  }
  if (copy.destination_device == PLUGPU_HOST_INDEX) {
    return Direction::down;
  }
  if (copy.source_device != copy.destination_device) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "two devices share no context");
  }
  return Direction::within;
}

template <typename Function, typename HostPointer>
void copy_with_host(Stream& stream, const plugpu_copy_arguments& copy, const char* name,
                    Function function, Location place, HostPointer host) {
  if ((copy.flags & PLUGPU_COPY_PAGEABLE) != 0) {
    stream.run(name, function, place.buffer(), cl_bool{CL_TRUE}, place.offset, copy.size, host);
  } else {
    stream.enqueue(name, function, place.buffer(), cl_bool{CL_FALSE}, place.offset, copy.size,
                   host);
  }
}

using Triple = std::array<std::size_t, 3>;

// Where a rectangle begins. NVIDIA drops all but 32 bits of an origin, and says nothing, so a far
// one is counted from a sub-buffer.
struct Corner {
  Corner(Device& device, const void* address) {
    constexpr std::size_t step = std::size_t{1} << 31;
    const Location place = Memory::of(device).locate(address);
    origin[0] = device.facts().is_nvidia() ? place.offset % step : place.offset;
    buffer = place.allocation->buffer_from(place.offset - origin[0]);
  }

  BufferRef buffer;
  Triple origin{};
};

}  // namespace

void copy_bytes(Stream& stream, const plugpu_copy_arguments& copy) {
  Memory& memory = Memory::of(stream.device());
  switch (direction_of(copy)) {
    case Direction::up:
      copy_with_host(stream, copy, "clEnqueueWriteBuffer", cl.EnqueueWriteBuffer,
                     memory.locate(copy.destination), copy.source);
      break;
    case Direction::down:
      copy_with_host(stream, copy, "clEnqueueReadBuffer", cl.EnqueueReadBuffer,
                     memory.locate(copy.source), copy.destination);
      break;
    case Direction::within:
      const Location from = memory.locate(copy.source);
      const Location to = memory.locate(copy.destination);
      stream.enqueue("clEnqueueCopyBuffer", cl.EnqueueCopyBuffer, from.buffer(), to.buffer(),
                     from.offset, to.offset, copy.size);
      break;
  }
}

void copy_rows(Stream& stream, const plugpu_strided_copy_arguments& copy) {
  constexpr std::size_t derived_pitch = 0;
  Device& device = stream.device();
  const Direction direction = direction_of(copy);
  if (device.facts().is_nvidia() &&
      std::max({copy.rows, copy.source_stride, copy.destination_stride}) > UINT32_MAX) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the driver measures a rectangle in 32 bits");
  }
  const Triple host_origin{};
  const Triple region{copy.row_size, copy.rows, 1};
  try {
    if (direction == Direction::up) {
      const Corner to(device, copy.destination);
      stream.enqueue("clEnqueueWriteBufferRect", cl.EnqueueWriteBufferRect, to.buffer.get(),
                     cl_bool{CL_FALSE}, to.origin.data(), host_origin.data(), region.data(),
                     copy.destination_stride, derived_pitch, copy.source_stride, derived_pitch,
                     copy.source);
    } else if (direction == Direction::down) {
      const Corner from(device, copy.source);
      stream.enqueue("clEnqueueReadBufferRect", cl.EnqueueReadBufferRect, from.buffer.get(),
                     cl_bool{CL_FALSE}, from.origin.data(), host_origin.data(), region.data(),
                     copy.source_stride, derived_pitch, copy.destination_stride, derived_pitch,
                     copy.destination);
    } else {
      const Corner from(device, copy.source);
      const Corner to(device, copy.destination);
      stream.enqueue("clEnqueueCopyBufferRect", cl.EnqueueCopyBufferRect, from.buffer.get(),
                     to.buffer.get(), from.origin.data(), to.origin.data(), region.data(),
                     copy.source_stride, derived_pitch, copy.destination_stride, derived_pitch);
    }
  } catch (const sdk::Error& error) {
    // Drivers differ in the rectangles that they take, above all within one buffer.
    if (error.vendor_code() == CL_INVALID_VALUE || error.vendor_code() == CL_MEM_COPY_OVERLAP) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, error.what(), error.vendor_code());
    }
    throw;
  }
}

}  // namespace plugpu::opencl
