#include "transfer/queued_copy.hpp"

namespace plugpu::core {

void queue_copy(Stream& stream, const Region& destination, const Region& source) {
  if (!destination.has_gaps() && !source.has_gaps()) {
    queue_copy(stream, destination.start, source.start, source.size());
  } else if (!try_queue_copy(stream, destination, source)) {
    for (std::size_t row = 0; row < source.rows; ++row) {
      queue_copy(stream, destination.row(row), source.row(row), source.row_size);
    }
  }
}

bool try_queue_copy(Stream& stream, const Region& destination, const Region& source) {
  const Backend& backend = *stream.device.backend;
  if (!destination.has_gaps() && !source.has_gaps()) {
    const plugpu_copy_arguments arguments =
        copy_arguments(destination.start, source.start, source.size());
    return call_if_supported(stream.device, "copy", backend.table.copy, stream.native, &arguments);
  }
  auto arguments = make_record<plugpu_strided_copy_arguments>();
  arguments.destination = destination.start.data;
  arguments.destination_stride = destination.stride;
  arguments.source = source.start.data;
  arguments.source_stride = source.stride;
  arguments.row_size = source.row_size;
  arguments.rows = source.rows;
  arguments.destination_device = destination.start.index();
  arguments.source_device = source.start.index();
  return call_if_supported(stream.device, "strided_copy", backend.ext.strided_copy.copy,
                           stream.native, &arguments);
}

}  // namespace plugpu::core
