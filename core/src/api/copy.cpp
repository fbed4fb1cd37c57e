#include "api/objects.hpp"

using namespace plugpu::core;

namespace {

Region checked_region(Place start, size_t rows, size_t row_size, size_t stride, const char* role) {
  if (stride == 0) {
    stride = row_size;
  }
  if (stride < row_size) {
    fail(PLUGPU_INVALID_ARGUMENT, "{} has a stride of {} bytes, which is less than a row of {}",
         role, stride, row_size);
  }
  if (rows > 1 && stride > PTRDIFF_MAX / rows) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "{} has {} rows that are {} bytes apart, which is more than memory can hold", role, rows,
         stride);
  }
  return {start, rows, row_size, stride};
}

}  // namespace

plugpu_status plugpu_copy(plugpu_device destination_device, void* destination,
                          plugpu_device source_device, const void* source, size_t size) {
  return entry(__func__, [&] {
    const Place to = place_of(destination_device, destination);
    const Place from = place_of(source_device, source);
    if (size != 0) {
      copy(to, from, size);
    }
  });
}

plugpu_status plugpu_copy_strided(plugpu_device destination_device, void* destination,
                                  size_t destination_stride, plugpu_device source_device,
                                  const void* source, size_t source_stride, size_t row_size,
                                  size_t rows) {
  return entry(__func__, [&] {
    const Place to_start = place_of(destination_device, destination);
    const Place from_start = place_of(source_device, source);
    if (rows == 0 || row_size == 0) {
      return;
    }
    const Region to =
        checked_region(to_start, rows, row_size, destination_stride, "the destination");
    const Region from = checked_region(from_start, rows, row_size, source_stride, "the source");
    if (to.has_gaps() || from.has_gaps()) {
      copy(to, from);
    } else {
      copy(to_start, from_start, to.size());
    }
  });
}
