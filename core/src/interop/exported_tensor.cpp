#include "interop/exported_tensor.hpp"

#include "interop/dlpack_device.hpp"
#include "interop/memory_handles.hpp"
#include "interop/row_major.hpp"
#include "interop/tensor_layout.hpp"
#include "memory/access.hpp"
#include "memory/allocator.hpp"
#include "memory/shared_memory.hpp"
#include "runtime/current_streams.hpp"
#include "runtime/fence.hpp"
#include "runtime/synchronize.hpp"

namespace plugpu::core {
namespace {

void hand_over_memory(Stream& producer, Stream* consumer, const void* memory, std::size_t size) {
  const Target target(consumer != nullptr ? *consumer : producer);
  const Outcome contents = use_device_range(target, memory, size, "the tensor");
  if (consumer == nullptr) {
    synchronize(producer, contents);
    return;
  }
  if (consumer != &producer) {
    for (const Target& side : {target, Target(producer)}) {
      side.refuse_capture("passing a tensor from one stream to another");
    }
    order_after(*consumer, producer);
    depend_on(*consumer, outcome_of(producer));
  }
  depend_on(*consumer, contents);
}

}  // namespace

ExportedTensor::ExportedTensor(Device& device, const plugpu_tensor_info& info,
                               plugpu_stream consumers_handle)
    : device_(device), consumer_(consumers_handle) {
  Stream* consumer = nullptr;
  if (consumer_ != nullptr) {
    const StreamHandle& handle = StreamTable::at(consumer_);
    consumer = &usable_stream(handle);
    is_consumer_adopted_ = handle.kind == Stream::Kind::adopted;
  }
  const std::uint64_t size = checked_tensor_size(info);
  if (size != info.size) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "the tensor's shape and type take {} bytes, but its memory has {}", size, info.size);
  }
  if (consumer != nullptr && &consumer->device != &device) {
    fail(PLUGPU_WRONG_DEVICE, "the tensor is on {}, but the consumer's stream is on {}",
         device.id.c_str(), consumer->device.id.c_str());
  }
  shape_.assign(info.shape, info.shape + info.rank);
  strides_ = row_major_strides(shape_);
  tensor_ = {.data = size != 0 ? info.data : nullptr,
             .place = dlpack_place(device),
             .rank = info.rank,
             .type_code = info.type_code,
             .type_bits = info.type_bits,
             .type_lanes = info.type_lanes,
             .shape = shape_.data(),
             .strides = strides_.data(),
             .byte_offset = 0};
  if (size != 0) {
    reference_ = BlockRef::on(info.data);
    shared_memory_ = reference_ == nullptr ? keep_shared_memory(info.data) : nullptr;
    if (reference_ == nullptr && shared_memory_ == nullptr) {
      fail(
          PLUGPU_INVALID_ARGUMENT,
          "cannot export the memory at {}: plugpu did not allocate it, and so cannot keep it alive",
          info.data);
    }
    if (tensor_.place.has_handles()) {
      check_device_memory(device, info.data);
      const std::optional<MemoryHandle> found = handle_of(device, info.data);
      if (!found) {
        fail(PLUGPU_UNSUPPORTED,
             "DLPack's device type {} takes a handle, and this memory of {} has none",
             tensor_.place.type, device.id.c_str());
      }
      tensor_.data = found->handle;
      tensor_.byte_offset = found->offset;
    }
    // The wait may destroy what a host function owns, which may be the stream.
    const std::shared_ptr<Stream> producer = current_stream(device).shared_from_this();
    hand_over_memory(*producer, consumer, info.data, size);
  }
}

// The allocator follows a consumer's stream that plugpu can still reach. One that was adopted and
// let go may have had more work since, and may not even exist.
void ExportedTensor::outlast_consumer() const {
  const bool unseen_work = consumer_ != nullptr
                               ? is_consumer_adopted_ && StreamTable::find(consumer_) == nullptr
                               : tensor_.place.type != dlpack::device_cpu;
  if (reference_ != nullptr && unseen_work) {
    outlast_device(device_, reference_);
  }
  if (shared_memory_ != nullptr && unseen_work) {
    outlast_device(device_, shared_memory_);
  }
}

}  // namespace plugpu::core
