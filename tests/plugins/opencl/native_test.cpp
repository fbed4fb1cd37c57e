// Working beside a program's own OpenCL calls.

#include <optional>
#include <vector>

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

#include "plugins/opencl/machine.hpp"
#include "support/eventually.hpp"

namespace plugpu::test {
namespace {

using opencl::EventRef;
using opencl::QueueRef;

QueueRef queue_of_the_program(Device device, cl_context context,
                              cl_command_queue_properties properties = 0) {
  const auto id = opencl::query<cl_device_id>(
      cl.GetCommandQueueInfo, Stream(device).native<cl_command_queue>(), CL_QUEUE_DEVICE);
  return QueueRef::make("clCreateCommandQueue", cl.CreateCommandQueue, context, id.value(),
                        properties);
}

void check_native_fill(Device device) {
  const Buffer<int> neighbour = Buffer<int>::zeroed(device, 4);
  const Buffer<int> buffer = Buffer<int>::zeroed(device, 4);
  const int seven = 7;

  const auto [handle, offset] = buffer.view(1, 2).native();
  auto* queue = device.current_stream().native<cl_command_queue>();
  cl.EnqueueFillBuffer(queue, static_cast<cl_mem>(handle), &seven, sizeof seven, offset,
                       2 * sizeof seven, 0, nullptr, nullptr);

  CHECK(buffer.to_vector() == std::vector{0, 7, 7, 0});
  CHECK(neighbour.to_vector() == std::vector{0, 0, 0, 0});
}

TEST_CASE("a buffer's handle and offset serve OpenCL's own calls, with SVM where there is any") {
  check_native_fill(opencl_device());
}

TEST_CASE("a buffer's handle and offset serve OpenCL's own calls, with cl_mem") {
  check_native_fill(opencl_device("cl_mem"));
}

// Holds the queue behind the plugin's back.
void check_unseen_work_is_covered(StreamView stream, cl_command_queue queue) {
  const Device device = stream.device();
  const EventRef latch =
      EventRef::make("clCreateUserEvent", cl.CreateUserEvent, device.native_context<cl_context>());
  cl_event held = latch.get();
  CHECK(eventually([&] { return stream.is_done(); }));
  REQUIRE(cl.EnqueueBarrierWithWaitList(queue, 1, &held, nullptr) == CL_SUCCESS);
  CHECK_FALSE(stream.is_done());
  const Event event = stream.record();
  const Stream follower(device);
  follower.wait(event);
  CHECK_FALSE(event.is_done());
  CHECK_FALSE(follower.is_done());
  cl.SetUserEventStatus(held, CL_COMPLETE);
  auto* native = event.native<cl_event>();
  CHECK(cl.WaitForEvents(1, &native) == CL_SUCCESS);
  CHECK(event.is_done());
  follower.synchronize();
}

TEST_CASE("queries and events cover what the program queued on a stream's own queue") {
  const Stream stream(opencl_device());
  check_unseen_work_is_covered(stream, stream.native<cl_command_queue>());
}

TEST_CASE("queries and events cover the program's commands on a driver other than PoCL") {
  const Stream stream(disguised_device("gpu"));
  check_unseen_work_is_covered(stream, stream.native<cl_command_queue>());
}

TEST_CASE("an adopted queue is a stream, and is let go with its last handle") {
  const Device device = opencl_device();
  const QueueRef queue = queue_of_the_program(device, device.native_context<cl_context>());
  const auto references = [&] {
    return opencl::query<cl_uint>(cl.GetCommandQueueInfo, queue.get(), CL_QUEUE_REFERENCE_COUNT);
  };
  std::optional<cl_uint> while_adopted;
  {
    const Stream adopted = Stream::adopt(device, queue.get());
    Stream::adopt(device, queue.get());
    CHECK(adopted.native() == queue.get());
    adopted.synchronize();
    while_adopted = references();
  }
  CHECK(eventually([&] {
    device.synchronize();
    return references() < while_adopted;
  }));
  check_unseen_work_is_covered(Stream::adopt(device, queue.get()), queue.get());
  CHECK(Stream::adopt(device, device.default_stream().native()) == device.default_stream());
}

TEST_CASE("a queue of another context, or one that is out of order, is refused") {
  const Device device = opencl_device();
  const QueueRef unordered = queue_of_the_program(device, device.native_context<cl_context>(),
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  CHECK(status_of([&] { Stream::adopt(device, unordered.get()); }) == Status::invalid_argument);

  const cl_device_id id =
      opencl::query<cl_device_id>(cl.GetCommandQueueInfo, unordered.get(), CL_QUEUE_DEVICE).value();
  const auto context = opencl::ContextRef::make("clCreateContext", cl.CreateContext, nullptr, 1U,
                                                &id, nullptr, nullptr);
  const QueueRef foreign = queue_of_the_program(device, context.get());
  CHECK(status_of([&] { Stream::adopt(device, foreign.get()); }) == Status::wrong_device);
}

TEST_CASE("an event of a stream that never had work has a handle, which is complete") {
  const Event event = Stream(opencl_device()).record();
  auto* native = event.native<cl_event>();
  CHECK(cl.WaitForEvents(1, &native) == CL_SUCCESS);
}

TEST_CASE("the BLAS handle is the address of the stream's queue") {
  const Device device = opencl_device();
  if (!library_is_available(device.backend(), Library::blas)) {
    skip("CLBlast is not installed");
  }
  const LibraryHandle blas(device, Library::blas);
  CHECK(*blas.native<cl_command_queue*>() == device.current_stream().native());
}

#if __has_include(<dlpack/dlpack.h>)

TEST_CASE("DLPack carries a cl_mem and an offset, out and back in") {
  const Device device = opencl_device();
  const Buffer<int> neighbour(device, 1);
  Buffer<int> buffer = Buffer<int>::from(device, {1, 2, 3});
  DLManagedTensor* managed = to_dlpack<DLManagedTensor>(buffer.view(1, 2));
  CHECK(managed->dl_tensor.device.device_type == kDLOpenCL);
  CHECK(managed->dl_tensor.data == buffer.view().native().handle);
  CHECK(managed->dl_tensor.byte_offset == buffer.view(1, 2).native().offset);
  CHECK(ImportedTensor(managed).view<int>().to_vector() == std::vector{2, 3});
}

TEST_CASE("DLPack brings in a sub-buffer of the program's") {
  const Device device = opencl_device();
  const std::size_t step = device.info().alignment;
  std::vector<char> bytes(2 * step, 'a');
  bytes[step + 1] = 'b';
  const auto whole = opencl::BufferRef::make(
      "clCreateBuffer", cl.CreateBuffer, device.native_context<cl_context>(),
      cl_mem_flags{CL_MEM_COPY_HOST_PTR}, bytes.size(), bytes.data());
  const cl_buffer_region region{.origin = step, .size = step};
  const auto part = opencl::BufferRef::make("clCreateSubBuffer", cl.CreateSubBuffer, whole.get(),
                                            cl_mem_flags{0}, CL_BUFFER_CREATE_TYPE_REGION, &region);
  auto length = static_cast<std::int64_t>(step);
  DLManagedTensor managed{};
  managed.dl_tensor = {part.get(), {kDLOpenCL, 0}, 1, {kDLUInt, 8, 1}, &length, nullptr, 1};
  CHECK(status_of([&] { ImportedTensor{&managed}; }) == Status::invalid_argument);  // A byte short.
  length = 2;
  CHECK(ImportedTensor(&managed).view<std::uint8_t>().to_vector() ==
        std::vector<std::uint8_t>{'b', 'a'});
  device.synchronize();
}

#endif

}  // namespace
}  // namespace plugpu::test
